"""Proposing settings from an export's first rows."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from statistics import median_low
from zoneinfo import ZoneInfo

from backscore.cases.files.layout import early_time_columns, likely_id_columns, usual_id_column, usual_time_column
from backscore.cases.files.marks import comment_markers
from backscore.cases.files.names import COMMENT_WORDS, CREATION_WORDS, ID_WORDS, names_a_ticket_id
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
    ids = [column for column in (usual_id_column(table), *likely_id_columns(profiles)) if column not in (None, *text)]
    thread = next((column for column in ids if column and text and _has_comment_rows(profiles, column, text)), None)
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

    return (
        min(candidates, key=lambda each: (-round(each.share_filled, 1), typical(each))).column if candidates else None
    )


def _has_comment_rows(profiles: Profiles, id: str, text: Sequence[str]) -> bool:
    """Whether rows with the same id are a ticket's comments. In an ordinary export they are versions of one text."""
    rows = sorted(enumerate(zip(profiles[id].cells, profiles[text[-1]].cells, strict=True)), key=lambda row: row[1][0])
    repeats = [
        (place + 1 == next_place, body != next_body, bool(body and next_body) and resemble(body, next_body))
        for (place, (key, body)), (next_place, (next_key, next_body)) in pairwise(rows)
        if key == next_key
    ]
    is_marked = any(
        marker.applies(cell) for marker in comment_markers(profiles) for cell in profiles[marker.column].values
    )
    # As in a table of comments, with `id` for the comment and `ticket_id` for its ticket.
    has_own_ids = names_a_ticket_id(id) and any(
        profile.share_distinct == 1 and (name_key(column) == "id" or COMMENT_WORDS.are_in(column))
        for column, profile in profiles.items()
        if column not in (id, *text) and ID_WORDS.are_in(column)
    )
    if has_own_ids and ((is_marked and len(text) == 1) or any(differs for _, differs, _ in repeats)):
        return True
    is_named = any(COMMENT_WORDS.are_in(column) for column in (id, *text))
    are_many_and_together = sum(is_next for is_next, _, _ in repeats) > max(1, len(rows) / 5)
    are_different = sum(differs and not is_edit for _, differs, is_edit in repeats) > len(repeats) / 2
    return are_different and (is_marked or is_named or are_many_and_together)
