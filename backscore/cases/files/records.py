"""A table's rows as tickets: an id, times, and the caller's columns."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from backscore.cases.files.cells import refusal, shown
from backscore.cases.files.layout import Layout
from backscore.cases.files.table import Table
from backscore.cases.files.times import YEARS, DateOrder, NoOrder, OutOfRange, TimeReader, WrongOrder, evident_order
from backscore.core.errors import UserError

# Postgres cannot index much more, at four bytes a character.
MAX_ID_CHARS = 500
_ROUNDED_NUMBER = re.compile(r"-?\d([.,]\d+)?[Ee]\+\d+")


class Record(NamedTuple):
    row: int
    id: str
    time: datetime | None
    label_time: datetime | None
    update_time: datetime | None
    values: Sequence[str]


@dataclass(frozen=True)
class TimeRules:
    """How to read times that leave something open: their zone, or whether day or month comes first."""

    zone: ZoneInfo
    order: DateOrder | None = None  # holds whatever the file's dates say
    usual_order: DateOrder | None = None  # holds where they say nothing


class UnsettledOrder(UserError):
    """No date in the file tells whether the day or the month comes first."""


class _TimeColumn:
    def __init__(self, table: Table, column: str, rules: TimeRules, siblings: Sequence[str]) -> None:
        self._table, self._column, self._rules, self._siblings = table, column, rules, siblings
        self._evidence = f"--date-order {rules.order}"
        self._reader = TimeReader(rules.zone, cache(self._settle_order))

    def read(self, row: int, text: str) -> datetime | None:
        try:
            return self._reader.read(text)
        except ValueError as error:
            raise self._refusal(row, text, error) from None

    def read_if_possible(self, text: str) -> datetime | None:
        try:
            return self._reader.read(text)
        except ValueError:
            return None

    def _refusal(self, row: int, text: str, error: ValueError) -> UserError:
        match error:
            case NoOrder():
                problem = (
                    "could have the day or the month first, and no date in the file settles it. "
                    "Say which with --date-order dmy|mdy."
                )
                return UnsettledOrder(str(refusal(self._table.name, row, self._column, text, problem)))
            case WrongOrder():
                problem = (
                    f"has day and month in another order than {self._evidence}. "
                    "Write the whole column in one order, and check --date-order dmy|mdy."
                )
            case OutOfRange():
                problem = f"is out of range: a time must lie in {YEARS[0]} to {YEARS[-1]}. Mend it, or leave it blank."
            case _:
                problem = (
                    "cannot be read as a time. Write it like 2025-03-17 06:04:00, leave it blank, "
                    "or name another column with --time or --label-time."
                )
        return refusal(self._table.name, row, self._column, text, problem)

    def _settle_order(self) -> DateOrder | None:
        """By the column's own dates, or else by those of the ticket's other time."""
        if self._rules.order:
            return self._rules.order
        for column in dict.fromkeys([self._column, *self._siblings]):
            for row, (text,) in self._table.rows([column]):
                if order := evident_order(text):
                    self._evidence = f"{shown(text)} in row {row}"
                    return order
        return self._rules.usual_order


def _id_problem(id: str, prefix: str) -> str | None:
    if not id:
        return "is blank, but each ticket needs an id. Fill it in, delete the row, or name another column with --id."
    if len(prefix + id) > MAX_ID_CHARS or "\n" in id or "\r" in id:
        return f"is not an id: one line of up to {MAX_ID_CHARS} characters. Mend it, or name another column with --id."
    if _ROUNDED_NUMBER.fullmatch(id):
        return (
            "is an id that a spreadsheet has rounded, and its last digits are lost. "
            "Use the original export, or open it with this column set to Text."
        )
    return None


def _made_id(time: datetime | None, texts: Sequence[str]) -> str:
    """The same however the time is spelled and the text is wrapped or composed, and whatever zone the settings name."""
    parts = [f"{time:%Y-%m-%d %H:%M}" if time else "", *(" ".join(text.split()) for text in texts)]
    return hashlib.sha256(unicodedata.normalize("NFKC", "\0".join(parts)).encode()).hexdigest()[:16]


def read_records(table: Table, layout: Layout, columns: Sequence[str], rules: TimeRules) -> Iterator[Record]:
    """Each row as a record whose values are its cells in `columns`."""
    ticket_times = [column for column in (layout.time, layout.update_time) if column]
    times = layout.time and _TimeColumn(table, layout.time, rules, ticket_times)
    label_times = layout.label_time and _TimeColumn(table, layout.label_time, rules, [])
    update_times = layout.update_time and _TimeColumn(table, layout.update_time, rules, ticket_times)
    leading = [layout.id] if layout.id else list(layout.id_from)
    time_at = len(leading)
    leading += filter(None, (layout.time, layout.label_time, layout.update_time))
    label_time_at, first_value = time_at + bool(times), len(leading)
    has_ids, prefix, longest = bool(layout.id), layout.id_prefix, MAX_ID_CHARS - len(layout.id_prefix)
    for row, cells in table.rows([*leading, *columns]):
        time = times.read(row, cells[time_at]) if times else None
        id = cells[0].strip() if has_ids else _made_id(time, cells[:time_at])
        # The first test only spares ordinary ids the cost of the second.
        is_odd = not id or "+" in id or not id.isprintable() or len(id) > longest
        if is_odd and (problem := _id_problem(id, prefix)):
            raise refusal(table.name, row, layout.id, id, problem)
        label_time = label_times.read(row, cells[label_time_at]) if label_times else None
        # Nobody asked for this column, so a fault in it stops nothing.
        update_time = update_times.read_if_possible(cells[first_value - 1]) if update_times else None
        # Record() would add a Python call to every row.
        yield tuple.__new__(Record, (row, prefix + id, time, label_time, update_time, cells[first_value:]))
