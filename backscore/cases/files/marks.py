"""Columns that mark a row as a deleted ticket, a private note or an agent's comment."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from backscore.cases.comment_words import (
    CommentMark,
    as_flag,
    flag_meanings,
    is_of_kind,
    may_describe_a_comment,
    names_a_kind,
)
from backscore.cases.files.profiles import Profile
from backscore.cases.files.table import Table
from backscore.core.names import name_key

Mark = Literal["deleted", "private", "agent"]

_DELETED_FLAGS = ("deleted", "is deleted", "_fivetran_deleted", "trashed", "is trashed")
_DELETION_TIMES = ("deleted at", "deleted on", "deleted time", "_sdc_deleted_at")
_STATUSES = ("status", "ticket status", "state")
_DELETED = frozenset({"deleted", "trash", "trashed", "gelöscht", "supprimé", "eliminado", "excluído", "eliminato"})
_PLAIN_KINDS: dict[CommentMark, set[str]] = {
    "private": {"note", "private", "internal", "privatenote", "internalnote"},
    "agent": {"agent", "staff", "outbound"},
}


@dataclass(frozen=True)
class Marker:
    """A column, and the test of whether a cell of it gives the row this mark."""

    mark: Mark
    column: str
    applies: Callable[[str], object]


def mark_of(markers: Sequence[Marker], cells: Sequence[str]) -> Mark | None:
    """The first mark that applies. `cells` has one cell for each marker."""
    for marker, cell in zip(markers, cells, strict=True):
        if marker.applies(cell):
            return marker.mark
    return None


def column_with_private_rows(table: Table, markers: Sequence[Marker]) -> str | None:
    """Reads as far as the first private note, which may lie beyond the rows that the markers were found by."""
    private = [marker for marker in markers if marker.mark == "private"]
    for _, cells in table.rows([marker.column for marker in private]) if private else ():
        for marker, cell in zip(private, cells, strict=True):
            if marker.applies(cell):
                return marker.column
    return None


def deletion_markers(table: Table) -> list[Marker]:
    # HubSpot's API calls a deleted ticket archived. Elsewhere that is merely an old one.
    is_hubspot = any(column.startswith("properties.") for column in table.columns)
    tests: dict[Sequence[str], Callable[[str], object]] = {
        (*_DELETED_FLAGS, *["archived"] * is_hubspot): as_flag,
        _DELETION_TIMES: lambda cell: cell.strip("0-: ") and any(map(str.isdigit, cell)),
        _STATUSES: lambda cell: cell.strip().lower() in _DELETED,
    }
    return [
        Marker("deleted", column, test) for names, test in tests.items() for column in map(table.find, names) if column
    ]


def comment_markers(profiles: Mapping[str, Profile]) -> list[Marker]:
    """Those for private notes come first. A column that is named for a mark outranks one that only has its words."""
    named = [marker for profile in profiles.values() for marker in _by_name(profile)]
    guessed = [marker for profile in profiles.values() for marker in _by_values(profile)]
    flagged = {marker.mark for marker in named if flag_meanings(marker.column)}
    markers = named + [marker for marker in guessed if marker.mark not in flagged]
    return sorted(markers, key=lambda marker: marker.mark != "private")


def _by_name(profile: Profile) -> Iterator[Marker]:
    column, flags = profile.column, {as_flag(value) for value in profile.values}
    if None not in flags and (flags or name_key(column) in ("public", "ispublic", "ispublished")):
        # Salesforce writes a false as a blank.
        is_off = (lambda cell: as_flag(cell) is False) if False in flags else (lambda cell: not as_flag(cell))
        yield from (Marker(mark, column, as_flag if when else is_off) for mark, when in flag_meanings(column))
    elif names_a_kind(column):
        yield from (Marker(mark, column, partial(is_of_kind, mark)) for mark in _PLAIN_KINDS)


def _by_values(profile: Profile) -> Iterator[Marker]:
    """Under any other name, only a bare "note" or "agent" among a few values counts."""
    if 1 < len(profile.values) <= 5 and may_describe_a_comment(profile.column) and not names_a_kind(profile.column):
        for mark, kinds in _PLAIN_KINDS.items():
            if kinds & set(map(name_key, profile.values)):
                yield Marker(mark, profile.column, partial(is_of_kind, mark))
