"""Proposing settings from an export's first rows."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_low
from zoneinfo import ZoneInfo

from backscore.cases.comment_words import flag_meanings
from backscore.cases.files.layout import (
    early_time_columns,
    likely_id_columns,
    update_time_column,
    usual_id_column,
    usual_time_column,
)
from backscore.cases.files.marks import Mark, Marker, column_with_private_rows, comment_markers, mark_of
from backscore.cases.files.names import COMMENT_WORDS, CREATION_WORDS, ID_WORDS, NOTE_WORDS, names_a_ticket_id
from backscore.cases.files.profiles import Profile, profile_columns, resemble
from backscore.cases.files.table import Table
from backscore.cases.files.texts import text_columns
from backscore.cases.files.times import DateOrder, TimeReader
from backscore.core.names import name_key
from backscore.core.settings.cases import Rows

Profiles = Mapping[str, Profile]


@dataclass(frozen=True)
class Guess:
    id: str | None
    time: str | None
    text: list[str]
    """What the customer wrote at intake: the subject, then the body."""
    categories: dict[str, list[str]]
    """Columns with few distinct values, and those values, commonest first."""
    rows: Rows | None = None
    """What rows with the same id are, if there are any."""
    has_times: bool = False
    """Whether any column holds times that `import` would ask about."""


def guess_columns(table: Table) -> Guess:
    profiles = profile_columns(table)
    times = early_time_columns(profiles)
    time = usual_time_column(table) or _creation_time([profiles[column] for column in times])
    text = text_columns(table, profiles)
    ids = [column for column in (usual_id_column(table), *likely_id_columns(profiles)) if column and column not in text]
    updated = update_time_column(table)
    thread = next((column for column in ids if text and _has_comment_rows(profiles, column, text, updated)), None)
    if not thread and ids and text and _has_lone_notes(table, profiles, ids, text):
        thread = next(filter(names_a_ticket_id, ids), ids[0])
    id = thread or next(iter(ids), None)
    categories = {
        column: [value for value, _ in profile.values.most_common()]
        for column, profile in profiles.items()
        if column not in (id, time, *text) and profile.is_category and not profile.is_times
    }
    rows: Rows | None = "comments" if thread else "tickets" if id and 0 < profiles[id].share_distinct < 1 else None
    return Guess(id, time, text, categories, rows, bool(times))


def _moments(profile: Profile, order: DateOrder) -> list[datetime]:
    reader = TimeReader(ZoneInfo("UTC"), lambda: order)
    moments: list[datetime] = []
    for cell in profile.cells[:200]:
        with suppress(ValueError):
            moments += filter(None, [reader.read(cell)])
    return moments


def likelier_order(table: Table, column: str) -> DateOrder:
    """The order in which the dates lie closer together. Read the wrong way, a week's tickets spread over months."""
    profile = profile_columns(table)[column]

    def span(order: DateOrder) -> timedelta:
        moments = _moments(profile, order)
        return max(moments) - min(moments) if moments else timedelta.max

    orders: list[DateOrder] = ["mdy", "dmy"] if any("/" in value for value in profile.values) else ["dmy", "mdy"]
    return min(orders, key=span)


def _creation_time(candidates: Sequence[Profile]) -> str | None:
    """A column whose name speaks of a beginning, or else the earliest of those that nearly every row has."""
    named = [each for each in candidates if CREATION_WORDS.are_in(each.column)]
    candidates = named or [each for each in candidates if each.share_filled > 0.8]

    def typical(profile: Profile) -> float:
        moments = max(_moments(profile, "dmy"), _moments(profile, "mdy"), key=len)
        return median_low([moment.timestamp() for moment in moments] or [float("inf")])

    candidates.sort(key=lambda each: (-round(each.share_filled, 1), typical(each)))
    return candidates[0].column if candidates else None


def _has_comment_rows(profiles: Profiles, id: str, text: Sequence[str], updated: str | None) -> bool:
    """Whether rows with the same id are a ticket's comments. In an ordinary export they are versions of one text."""
    ids, bodies = profiles[id].cells, profiles[text[-1]].cells
    by_id = sorted(range(len(ids)), key=ids.__getitem__)
    repeats = [(row, later) for row, later in pairwise(by_id) if ids[row] == ids[later]]
    changes = [(row, later) for row, later in repeats if bodies[row] != bodies[later]]
    markers = comment_markers(profiles)

    def mark(row: int) -> Mark | None:
        return mark_of(markers, [profiles[marker.column].cells[row] for marker in markers])

    def is_edit(row: int, later: int) -> bool:
        return bool(bodies[row] and bodies[later]) and resemble(bodies[row], bodies[later])

    def differ(column: str) -> bool:
        return any(profiles[column].cells[row] != profiles[column].cells[later] for row, later in changes)

    is_named = any(COMMENT_WORDS.are_in(column) for column in (id, *text))
    if changes and _has_comment_ids(profiles, id):
        return True
    # Comments are written at different times. Versions share the creation time, and differ in that of the update.
    are_versions = updated and differ(updated) and not any(map(differ, early_time_columns(profiles)))
    if are_versions and not is_named and not any(flag_meanings(marker.column) for marker in markers):
        return False
    if any(mark(row) != mark(later) for row, later in changes):
        return True
    are_new_texts = sum(not is_edit(*pair) for pair in changes) > len(repeats) / 2
    are_many_and_together = sum(row + 1 == later for row, later in repeats) > max(1, len(ids) / 5)
    return are_new_texts and (are_many_and_together or is_named or any(map(mark, by_id)))


def _has_lone_notes(table: Table, profiles: Profiles, ids: Sequence[str], text: Sequence[str]) -> bool:
    """Whether some rows are private notes, although no ticket has several comments.

    A whole ticket can be private or of the type "internal" too, so it takes a second sign that rows are comments.
    """
    markers = comment_markers(profiles)
    is_like_comments = (
        len(text) == 1
        or any(COMMENT_WORDS.are_in(column) for column in (*ids, *text))
        or any(map(names_a_ticket_id, ids))
        or any(
            marker.mark == "agent" and any(map(marker.applies, profiles[marker.column].values)) for marker in markers
        )
    )

    def is_about_notes(marker: Marker) -> bool:
        names = [marker.column, *filter(marker.applies, profiles[marker.column].values)]
        says_so = any(COMMENT_WORDS.are_in(name) or NOTE_WORDS.are_in(name) for name in names)
        return says_so or (is_like_comments and bool(flag_meanings(marker.column)))

    return column_with_private_rows(table, list(filter(is_about_notes, markers))) is not None


def _has_comment_ids(profiles: Profiles, ticket_id: str) -> bool:
    """As in a table with `id` for the comment and `ticket_id` for its ticket."""
    return names_a_ticket_id(ticket_id) and any(
        profile.share_distinct == 1 and (name_key(column) == "id" or COMMENT_WORDS.are_in(column))
        for column, profile in profiles.items()
        if column != ticket_id and ID_WORDS.are_in(column)
    )
