"""Finding the columns that hold a ticket's id and its times."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from backscore.cases.files.cells import listed
from backscore.cases.files.names import (
    BODY_NAMES,
    ID_NAMES,
    ID_WORDS,
    LABEL_TIME_NAMES,
    LATER_TIME_WORDS,
    MENU_WORDS,
    PERSON_WORDS,
    ROW_NUMBER_WORDS,
    SUBJECT_NAMES,
    TIME_NAMES,
    UPDATE_TIME_NAMES,
    UPDATE_WORDS,
    VAGUE_TIME_NAMES,
    names_a_ticket_id,
)
from backscore.cases.files.profiles import Profile, profile_columns
from backscore.cases.files.table import Table
from backscore.core.errors import UserError

NO_COLUMN = "none"
_CODE = re.compile(r"[\d@]")


@dataclass(frozen=True)
class Layout:
    """The columns that hold a row's id and times. A row without an id gets one from its time and `id_from`."""

    id: str | None
    time: str | None = None
    label_time: str | None = None
    update_time: str | None = None
    id_from: tuple[str, ...] = ()
    id_prefix: str = ""


def first_present(table: Table, names: Sequence[str]) -> str | None:
    return next(filter(None, map(table.find, names)), None)


def usual_id_column(table: Table) -> str | None:
    # Jira's API has both `id` and `key`. Taking the key gives the same cases as its CSV export.
    is_jira = table.find("fields.summary") or table.find("fields.created")
    return first_present(table, ("key", *ID_NAMES) if is_jira else ID_NAMES)


def likely_id_columns(profiles: Mapping[str, Profile]) -> list[str]:
    """Columns that look like ticket ids, the likeliest first. Ids may repeat where the name speaks of tickets."""

    def is_likely(place: int, profile: Profile) -> bool:
        column = profile.column
        if profile.share_filled < 1 or any(w.are_in(column) for w in (PERSON_WORDS, MENU_WORDS, ROW_NUMBER_WORDS)):
            return False
        are_codes = all(len(value) <= 200 and _CODE.search(value) for value in profile.values)
        is_named = ID_WORDS.are_in(column)
        is_first = place == 0 and not any("@" in value for value in profile.values)
        is_distinct = profile.share_distinct > 0.95 or names_a_ticket_id(column)
        are_words = any(" " in value for value in profile.values) and profile.mean_words > 1
        return are_codes and is_distinct and (is_named or is_first) and not (are_words or profile.is_times)

    likely = [each.column for place, each in enumerate(profiles.values()) if is_likely(place, each)]
    return sorted(likely, key=lambda column: not names_a_ticket_id(column))


def usual_time_column(table: Table) -> str | None:
    if column := first_present(table, TIME_NAMES):
        return column
    vague = first_present(table, VAGUE_TIME_NAMES)
    if vague and first_present(table, SUBJECT_NAMES + BODY_NAMES) and time_columns(profile_columns(table)) == [vague]:
        return vague
    return None


def update_time_column(table: Table) -> str | None:
    """One with a usual name, or else the only column of times whose name has a word for an update."""
    if column := first_present(table, UPDATE_TIME_NAMES):
        return column
    named = [column for column in table.columns if UPDATE_WORDS.are_in(column) and "." not in column]
    times = named and [column for column in time_columns(profile_columns(table)) if column in named]
    return times[0] if len(times) == 1 else None


def time_columns(profiles: Mapping[str, Profile]) -> list[str]:
    return [column for column, profile in profiles.items() if profile.is_times]


def early_time_columns(profiles: Mapping[str, Profile]) -> list[str]:
    """Those that could say when a row was written, since their names speak of no update, closing or birthday."""
    return [column for column in time_columns(profiles) if not LATER_TIME_WORDS.are_in(column)]


def comment_time_column(profiles: Mapping[str, Profile], layout: Layout) -> str | None:
    """Where rows are comments, the time that orders them: one that differs between the rows of a ticket."""
    ids = profiles[layout.id].cells if layout.id else ()
    candidates = early_time_columns(profiles)
    varying = [
        column for column in candidates if len(set(zip(ids, profiles[column].cells, strict=False))) > len(set(ids))
    ]
    return layout.time if layout.time in varying or not varying else varying[0]


def detect_layout(table: Table, id: str | None, time: str | None, label_time: str | None) -> Layout:
    """The named columns, or else the usual ones. "none" means that the file has no such column."""

    def named(column: str, flag: str) -> str | None:
        return None if column.lower() == NO_COLUMN else table.require(column, flag)

    id_column = usual_id_column(table) if id is None else named(id, "--id")
    if id is None and id_column is None and (likely := likely_id_columns(profile_columns(table))):
        raise UserError(
            f"{table.name} may have ticket ids in {listed(likely)}, but no column that is known to hold them. "
            f"Name it with --id COL, or pass --id {NO_COLUMN} to have ids made from each ticket's time and text."
        )
    label_time_column = (
        first_present(table, LABEL_TIME_NAMES) if label_time is None else named(label_time, "--label-time")
    )
    time_column = usual_time_column(table) if time is None else named(time, "--time")
    if time is None and time_column is None:
        taken = (id_column, label_time_column)
        if candidates := [column for column in early_time_columns(profile_columns(table)) if column not in taken]:
            raise UserError(
                f"{table.name} has times in {listed(candidates)}, but no column that is known to say when a ticket "
                f"was created. Name it with --time COL, or pass --time {NO_COLUMN} if there is none."
            )
    return Layout(id_column, time_column, label_time_column, update_time_column(table))
