"""A workbook for a person to read and fill in."""

import tempfile
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import xlsxwriter
from xlsxwriter.exceptions import FileCreateError
from xlsxwriter.utility import xl_range_abs

from backscore.cases.files.cells import FIRST_INEXACT_NUMBER, cell_text, storable
from backscore.core.errors import UserError

_MAX_ROWS = 1_048_575
_MAX_CELL_UNITS = 32_767
_MIN_WIDTH, _MAX_WIDTH = 14, 80


def _fitting_text(value: object) -> str:
    """Excel counts a cell's length in UTF-16 units, so an emoji is two."""
    units = storable(cell_text(value)).encode("utf-16-le")
    return units[: 2 * _MAX_CELL_UNITS].decode("utf-16-le", errors="ignore")


def write_workbook(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[object]], choices: Mapping[str, Sequence[str]]
) -> int:
    rows = iter(rows)
    first_rows = list(islice(rows, 200))
    try:
        with (
            tempfile.TemporaryDirectory(prefix="backscore-") as scratch,
            xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}) as book,
        ):
            sheet = book.add_worksheet("Cases")
            # Cells typed as text keep 007 and 19 digits, even when a person edits them.
            text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
            # Some versions of Excel show a long cell of that type as ####.
            general = book.add_format({"text_wrap": True, "valign": "top"})
            bold = book.add_format({"bold": True, "bottom": 1})
            sheet.freeze_panes(1, 0)
            for column, name in enumerate(header):
                longest = max(len(cell_text(row[column])) for row in [header, *first_rows])
                sheet.set_column(column, column, min(max(longest + 2, _MIN_WIDTH), _MAX_WIDTH), text)
                sheet.write_string(0, column, _fitting_text(name), bold)
            count = 0
            for count, row in enumerate(chain(first_rows, rows), 1):
                if count > _MAX_ROWS:
                    raise UserError(f"A workbook holds at most {_MAX_ROWS:,} rows. Write a .csv or .jsonl file.")
                for column, value in enumerate(row):
                    if _is_exact_number(value):
                        sheet.write_number(count, column, value, general)
                    elif cell := _fitting_text(value):
                        sheet.write_string(count, column, cell, text if len(cell) <= 255 else general)
            _add_drop_downs(book, sheet, {header.index(name): options for name, options in choices.items()}, count)
    except FileCreateError as error:
        raise OSError(str(error)) from error
    return count


def _is_exact_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < FIRST_INEXACT_NUMBER


def _add_drop_downs(book: Any, sheet: Any, choices: Mapping[int, Sequence[str]], rows: int) -> None:
    """The options go on a hidden sheet: a list given in place may hold no comma and only 255 characters."""
    if not choices or not rows:
        return
    lists = book.add_worksheet("Choices")
    lists.hide()
    for list_row, (column, options) in enumerate(choices.items()):
        for position, option in enumerate(options):
            lists.write_string(list_row, position, _fitting_text(option))
        if options:
            source = f"=Choices!{xl_range_abs(list_row, 0, list_row, len(options) - 1)}"
            sheet.data_validation(1, column, rows, column, {"validate": "list", "source": source})
