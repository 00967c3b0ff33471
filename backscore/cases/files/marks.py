"""Columns that mark a row as a deleted ticket, a private note or an agent's comment."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from backscore.cases.files.names import Words
from backscore.cases.files.profiles import Profile, as_flag
from backscore.cases.files.table import Table
from backscore.core.names import name_key

Mark = Literal["deleted", "private", "agent"]

_DELETED_FLAGS = ("deleted", "is deleted", "_fivetran_deleted", "trashed", "is trashed")
_DELETION_TIMES = ("deleted at", "deleted on", "deleted time", "_sdc_deleted_at")
_STATUSES = ("status", "ticket status", "state")
_DELETED = frozenset({"deleted", "trash", "trashed", "gelöscht", "supprimé", "eliminado", "excluído", "eliminato"})
_PUBLIC_WORDS = Words("public published visible öffentlich público")
_PRIVATE_WORDS = Words("privat* privé privado intern* hidden note")
_INCOMING_WORDS = Words("incoming inbound")
_AGENT_WORDS = Words("agent staff outgoing outbound")
_KIND_WORDS = Words("type kind visibility role direction element")
# "Private" in `customer_type` or `ticket_type` says nothing of a comment.
_SUBJECT_MATTER_WORDS = Words("customer client account ticket issue product request category")
_PRIVATE = re.compile(
    r"(work|agent)?not(es?|iz|a)|.*(internal|private|nonpublic).*|(not[ae])?intern(a|e|enotiz)?|privat"
)
_AGENT = re.compile(r"(support)?(agent|staff|team)|support|admin|operator|technician|bot|system|out(bound|going)?")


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
    """Those for private notes come first."""
    markers = [marker for profile in profiles.values() for marker in _comment_markers(profile)]
    return sorted(markers, key=lambda marker: marker.mark != "private")


def _comment_markers(profile: Profile) -> Iterator[Marker]:
    column, flags = profile.column, {as_flag(value) for value in profile.values}
    if flags and None not in flags:
        # Salesforce writes a false as a blank.
        is_off = (lambda cell: as_flag(cell) is False) if False in flags else (lambda cell: not as_flag(cell))
        for words, marker in (
            (_PUBLIC_WORDS, Marker("private", column, is_off)),
            (_PRIVATE_WORDS, Marker("private", column, as_flag)),
            (_INCOMING_WORDS, Marker("agent", column, is_off)),
            (_AGENT_WORDS, Marker("agent", column, as_flag)),
        ):
            if words.are_in(column):
                yield marker
    elif not _SUBJECT_MATTER_WORDS.are_in(column) and (_KIND_WORDS.are_in(column) or 1 < len(profile.values) <= 5):
        # Under any other name, only a bare "note" or "agent" among a few values counts.
        kinds = set(map(name_key, profile.values))
        if _KIND_WORDS.are_in(column) or kinds & {"note", "private", "internal", "privatenote", "internalnote"}:
            yield Marker("private", column, lambda cell: _PRIVATE.fullmatch(name_key(cell)))
        if _KIND_WORDS.are_in(column) or kinds & {"agent", "staff", "outbound"}:
            yield Marker("agent", column, lambda cell: _AGENT.fullmatch(name_key(cell)))
