"""A table's rows as tickets: an id, times, and the caller's columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import islice
from typing import NamedTuple
from zoneinfo import ZoneInfo

from backscore.cases.files.cells import listed, refusal, shown
from backscore.cases.files.names import (
    BODY_NAMES,
    ID_NAMES,
    LABEL_TIME_NAMES,
    SUBJECT_NAMES,
    TIME_NAMES,
    VAGUE_TIME_NAMES,
)
from backscore.cases.files.table import Table
from backscore.cases.files.times import YEARS, DateOrder, OutOfRange, TimeReader, WrongOrder, evident_order, is_number
from backscore.core.errors import UserError

NO_COLUMN = "none"
# Postgres cannot index much more, at four bytes a character.
MAX_ID_CHARS = 500
_ROUNDED_NUMBER = re.compile(r"-?\d([.,]\d+)?[Ee]\+\d+")
_TIME_WORD = re.compile(r"time|date|creat|open|epoch|(^|[ _])(at|ts)$", re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    """The columns that hold a row's id, creation time and label time."""

    id: str
    time: str | None
    label_time: str | None


class Record(NamedTuple):
    row: int
    id: str
    time: datetime | None
    label_time: datetime | None
    values: Sequence[str]


def first_present(table: Table, names: Sequence[str]) -> str | None:
    return next(filter(None, map(table.find, names)), None)


def usual_id_column(table: Table) -> str | None:
    # Jira's API has both `id` and `key`. Taking the key gives the same cases as its CSV export.
    is_jira = table.find("fields.summary") or table.find("fields.created")
    return first_present(table, ("key", *ID_NAMES) if is_jira else ID_NAMES)


def usual_time_column(table: Table) -> str | None:
    if column := first_present(table, TIME_NAMES):
        return column
    vague = first_present(table, VAGUE_TIME_NAMES)
    if vague and first_present(table, SUBJECT_NAMES + BODY_NAMES) and time_columns(table) == [vague]:
        return vague
    return None


def time_columns(table: Table) -> list[str]:
    """The columns whose first values are nearly all times."""
    reader = TimeReader(ZoneInfo("UTC"), lambda: "dmy")

    def is_time(column: str, text: str) -> bool:
        # Any id or amount would pass for an epoch time or an Excel serial.
        if is_number(text) and not _TIME_WORD.search(column):
            return False
        try:
            reader.read(text)
        except ValueError as error:
            return isinstance(error, WrongOrder)
        return True

    sample = [cells for _, cells in islice(table.rows(table.columns), 200)]
    found = []
    for position, column in enumerate(table.columns):
        texts = [text for cells in sample if (text := cells[position].strip())][:10]
        if texts and sum(is_time(column, text) for text in texts) >= 0.7 * len(texts):
            found.append(column)
    return found


def detect_layout(table: Table, id: str | None, time: str | None, label_time: str | None) -> Layout:
    """The named columns, or else the usual ones. "none" for a time means that the file has no such time."""

    def named(column: str, flag: str) -> str | None:
        return None if column.lower() == NO_COLUMN else table.require(column, flag)

    id_column = usual_id_column(table) if id is None else table.require(id, "--id")
    if id_column is None:
        raise UserError(
            f"{table.name} has no column that is known to hold ticket ids. "
            f"Name it with --id COL. The columns are {listed(table.columns)}."
        )
    label_time_column = (
        first_present(table, LABEL_TIME_NAMES) if label_time is None else named(label_time, "--label-time")
    )
    time_column = usual_time_column(table) if time is None else named(time, "--time")
    if time is None and time_column is None:
        candidates = [column for column in time_columns(table) if column not in (id_column, label_time_column)]
        if candidates:
            raise UserError(
                f"{table.name} has times in {listed(candidates)}, but no column that is known to say when a ticket "
                f"was created. Name it with --time COL, or pass --time {NO_COLUMN} if there is none."
            )
    return Layout(id_column, time_column, label_time_column)


class _TimeColumn:
    def __init__(self, table: Table, column: str, zone: ZoneInfo, date_order: DateOrder | None) -> None:
        self._table = table
        self._column = column
        self._evidence = f"--date-order {date_order}"
        self._reader = TimeReader(zone, cache(lambda: date_order or self._settle_order()))

    def read(self, row: int, text: str) -> datetime | None:
        try:
            return self._reader.read(text)
        except _UnsettledOrder:
            problem = (
                "could have the day or the month first, and no date in the column settles it. "
                "Say which with --date-order dmy|mdy."
            )
        except WrongOrder:
            problem = (
                f"has day and month in another order than {self._evidence}. "
                "Write the whole column in one order, and check --date-order dmy|mdy."
            )
        except OutOfRange:
            problem = (
                f"is out of range: a time must be in the years {YEARS[0]} to {YEARS[-1]}. Mend it or leave it blank."
            )
        except ValueError:
            problem = (
                "cannot be read as a time. Write it like 2025-03-17 06:04:00, leave it blank, "
                "or name another column with --time or --label-time."
            )
        raise refusal(self._table.name, row, self._column, text, problem)

    def _settle_order(self) -> DateOrder:
        for row, (text,) in self._table.rows([self._column]):
            if order := evident_order(text):
                self._evidence = f"{shown(text)} in row {row}"
                return order
        raise _UnsettledOrder


class _UnsettledOrder(Exception):
    pass


def _id_problem(id: str) -> str | None:
    if not id:
        return "is blank, but each ticket needs an id. Fill it in, delete the row, or name another column with --id."
    if len(id) > MAX_ID_CHARS or "\n" in id:
        return f"is not an id: one line of up to {MAX_ID_CHARS} characters. Mend it, or name another column with --id."
    if _ROUNDED_NUMBER.fullmatch(id):
        return (
            "is an id that a spreadsheet has rounded, and its last digits are lost. "
            "Use the original export, or open it with this column set to Text."
        )
    return None


def read_records(
    table: Table, layout: Layout, columns: Sequence[str], zone: ZoneInfo, date_order: DateOrder | None
) -> Iterator[Record]:
    """Each row as a record whose values are its cells in `columns`. Times without a zone are in `zone`."""
    times = layout.time and _TimeColumn(table, layout.time, zone, date_order)
    label_times = layout.label_time and _TimeColumn(table, layout.label_time, zone, date_order)
    leading = [column for column in (layout.id, layout.time, layout.label_time) if column]
    first_value = len(leading)
    for row, cells in table.rows([*leading, *columns]):
        id = cells[0].strip()
        # The first test only spares ordinary ids the cost of the second.
        if (not id or "+" in id or "\n" in id or len(id) > MAX_ID_CHARS) and (problem := _id_problem(id)):
            raise refusal(table.name, row, layout.id, id, problem)
        time = times.read(row, cells[1]) if times else None
        label_time = label_times.read(row, cells[first_value - 1]) if label_times else None
        # Record() would add a Python call to every row.
        yield tuple.__new__(Record, (row, id, time, label_time, cells[first_value:]))
