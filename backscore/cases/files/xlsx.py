"""XLSX."""

import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO
from zipfile import ZipFile

import openpyxl
from openpyxl.utils.escape import unescape

from backscore.cases.files.cells import FIRST_INEXACT_NUMBER, cell_text, shown, storable
from backscore.cases.files.grid import NumberedRow
from backscore.core.errors import UserError

# A workbook is a zip archive, and its texts are held in memory once unpacked.
MAX_UNPACKED_MB = 500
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


class XlsxWorkbook:
    def __init__(self, file: BinaryIO, name: str) -> None:
        self._name = name
        self.fraction_read = 0.0
        with self._refusing_damage():
            # zipfile never unpacks more than the size that is stated here.
            unpacked_mb = sum(part.file_size for part in ZipFile(file).infolist()) / 1e6
        if unpacked_mb > MAX_UNPACKED_MB:
            raise UserError(
                f"{name} unpacks to {unpacked_mb:,.0f} MB, which is over the limit of {MAX_UNPACKED_MB} MB for a "
                "workbook. Save it as CSV, which may be of any size."
            )
        with self._refusing_damage():
            book = openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)
            self._worksheets: dict[str, Any] = {sheet.title: sheet for sheet in book.worksheets}
            self.sheets = {title: sheet.sheet_state == "visible" for title, sheet in self._worksheets.items()}
            self._heights = {title: sheet.max_row or 0 for title, sheet in self._worksheets.items()}
            for sheet in self._worksheets.values():
                # Some exporters state a size of one cell, whatever the sheet holds.
                sheet.reset_dimensions()

    def rows(self, sheet: str) -> Iterator[NumberedRow]:
        height = self._heights[sheet]
        with self._refusing_damage():
            for number, cells in enumerate(self._worksheets[sheet].iter_rows(), 1):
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
