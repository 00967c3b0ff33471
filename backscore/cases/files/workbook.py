"""XLSX."""

import re
import warnings
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, BinaryIO

import openpyxl
from openpyxl.utils.escape import unescape

from backscore.cases.files.cells import (
    FIRST_INEXACT_NUMBER,
    MAX_CELL_CHARS,
    cell_text,
    is_blank,
    overlong,
    shown,
    storable,
)
from backscore.cases.files.grid import NumberedRow
from backscore.cases.files.header import HEAD_ROWS, body_rows, find_header, known_names
from backscore.core.errors import UserError

_ZERO_PADDED = re.compile("0{2,}")

# These are about styles and extensions that would be lost on saving, and nothing is saved.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


def _text(cell: Any) -> str:
    value = cell.value
    if isinstance(value, str):
        return storable(unescape(value))
    if type(value) is int:
        if abs(value) >= FIRST_INEXACT_NUMBER:
            return cell_text(float(value))
        if _ZERO_PADDED.fullmatch(cell.number_format):
            return str(value).zfill(len(cell.number_format))
    return cell_text(value)


class WorkbookGrid:
    def __init__(self, file: BinaryIO, name: str, known: Collection[str]) -> None:
        self._name = name
        self.fraction_read = 0.0
        with self._refusing_damage():
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            sheets: list[Any] = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            self._heights = {sheet: sheet.max_row or 0 for sheet in sheets}
            for sheet in sheets:
                # Some exporters state a size of one cell, whatever the sheet holds.
                sheet.reset_dimensions()
        heads = {sheet: self._head(sheet) for sheet in sheets}
        headers = {sheet: find_header(head, known) for sheet, head in heads.items() if head}
        if not headers:
            raise UserError(f"{name} is empty. Export the tickets again.")
        self._sheet = max(headers, key=lambda sheet: known_names(headers[sheet][1], known))
        self._header_row, self.header = headers.pop(self._sheet)
        for sheet, (_, names) in headers.items():
            if names == self.header:
                raise UserError(
                    f"{name} has the same columns on sheets {shown(self._sheet.title)} and {shown(sheet.title)}. "
                    "Save each as a file of its own, or hide the one that is not wanted."
                )

    def rows(self, positions: Sequence[int]) -> Generator[NumberedRow]:
        for number, cells in body_rows(self._parse(self._sheet), (self._header_row, self.header)):
            cells += [""] * (len(self.header) - len(cells))
            for position in positions:
                if len(cells[position]) > MAX_CELL_CHARS:
                    raise overlong(self._name, number, self.header[position], cells[position])
            yield number, [cells[position] for position in positions]
        self.fraction_read = 1.0

    def _head(self, sheet: Any) -> list[NumberedRow]:
        return list(islice((row for row in self._parse(sheet) if not is_blank(row[1])), HEAD_ROWS))

    def _parse(self, sheet: Any) -> Iterator[NumberedRow]:
        height = self._heights[sheet]
        with self._refusing_damage():
            for number, cells in enumerate(sheet.iter_rows(), 1):
                self.fraction_read = number / height if number <= height else 0.0
                yield number, [_text(cell) for cell in cells]

    @contextmanager
    def _refusing_damage(self) -> Iterator[None]:
        try:
            yield
        # openpyxl has no error of its own: damage surfaces as whatever zipfile, the XML parser or a lookup raises.
        except Exception as error:
            raise UserError(
                f"{self._name} is cut off, damaged or not an XLSX workbook ({shown(str(error), 100)}). "
                "Unpack it if it is a zip archive, or save it again as .xlsx or CSV."
            ) from error
