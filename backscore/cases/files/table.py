"""Any export as named columns and numbered rows of text."""

import difflib
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from backscore.cases.files.cells import listed, shown
from backscore.cases.files.delimited import DelimitedGrid
from backscore.cases.files.grid import Grid
from backscore.cases.files.html_tables import html_rows
from backscore.cases.files.json_rows import JsonGrid
from backscore.cases.files.names import USUAL_NAMES
from backscore.cases.files.sheets import SheetGrid, TextWorkbook
from backscore.cases.files.source import STANDARD_INPUT, first_bytes, plain_file
from backscore.cases.files.text import TextFile
from backscore.cases.files.xml_workbook import NAMESPACE, xml_rows
from backscore.core.errors import UserError
from backscore.core.names import name_key

_NULLS = frozenset({"null", "NULL"})
_JSON_START = re.compile(r'(\{\s*("|\}|$)|\[\s*([{\[\]]|$))')
_MAIL_START = re.compile(rb"From \S+ .*\d:\d\d.*\n[\w-]+:")
_MARKUP_START = re.compile(r"<(\?xml|(\w+:)?Workbook|html|!doctype|head|meta|table)\b", re.IGNORECASE)
_HTML = re.compile(r"<(html|table)\b", re.IGNORECASE)
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"%PDF": "a PDF",
    b"PAR1": "a Parquet file",
}


class Table:
    def __init__(self, name: str, grid: Grid, text: TextFile | None = None) -> None:
        self.name = name
        self._text = text
        self.ticket_sheets = grid.ticket_sheets if isinstance(grid, SheetGrid) else []  # the first is read
        self._grid = grid
        self._positions: dict[str, list[int]] = {}
        for position, column in enumerate(grid.header):
            if column.strip():
                self._positions.setdefault(column.strip(), []).append(position)
        self.columns = list(self._positions)
        self._by_key: dict[str, list[str]] = {}
        for column in self.columns:
            self._by_key.setdefault(name_key(column), []).append(column)

    def find(self, name: str) -> str | None:
        """The column of exactly this name, else the first that differs only in case, spacing or underscores."""
        if name in self._positions:
            return name
        return next(iter(self._by_key.get(name_key(name), ())), None)

    def require(self, name: str, purpose: str) -> str:
        """As `find`, or a refusal. `purpose` completes "which is needed for ..."."""
        if column := self.find(name):
            return column
        nearest = difflib.get_close_matches(name_key(name), self._by_key, n=8, cutoff=0)
        raise UserError(
            f"{self.name} has no column {shown(name)}, which is needed for {purpose}. "
            f"The nearest are {listed([self._by_key[key][0] for key in nearest])}. "
            "Name one of them, or export the file with that column."
        )

    def rows(self, columns: Sequence[str]) -> Iterator[tuple[int, Sequence[str]]]:
        """A fresh pass over the file: each row's number and its cells in these columns."""
        groups = [self._positions[self.require(column, "reading the file")] for column in columns]
        positions = [position for group in groups for position in group]
        has_repeats = len(positions) > len(groups)
        for number, cells in self._grid.rows(positions):
            if "null" in cells or "NULL" in cells:
                cells = ["" if cell in _NULLS else cell for cell in cells]
            if has_repeats:
                # Jira repeats a header once for each label or comment.
                rest = iter(cells)
                cells = ["\n".join(dict.fromkeys(filter(None, islice(rest, len(group))))) for group in groups]
            yield number, cells

    def describe_encoding(self) -> str | None:
        """A sentence by which a person can check the encoding, where it makes a difference."""
        if not (self._text and (word := self._text.accented_word)):
            return None
        return f"The text is read as {self._text.encoding}, as in {word!r}; --encoding names another."

    def fraction_read(self) -> float:
        """How far the latest pass has come, from 0 to 1."""
        return self._grid.fraction_read


@contextmanager
def open_table(
    path: Path, expected: Collection[str] = (), encoding: str | None = None, sheet: str | None = None
) -> Iterator[Table]:
    """Open an export; "-" is standard input. The `expected` column names help to find the header."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    known = USUAL_NAMES | {name_key(column) for column in expected}
    with ExitStack() as cleanup:
        plain = path if path.is_dir() else cleanup.enter_context(plain_file(path, name))
        start = b"" if path.is_dir() else first_bytes(plain)
        for signature, kind in _OTHER_FORMATS.items():
            if start.startswith(signature):
                raise _unreadable(name, kind)
        if path.is_dir() or path.suffix.lower() == ".eml" or _MAIL_START.match(start):
            from backscore.cases.files.mail import MailGrid

            table = Table(name, MailGrid(plain, name))
        elif start.startswith(b"PK\x03\x04"):
            from backscore.cases.files.xlsx import XlsxWorkbook

            book = XlsxWorkbook(cleanup.enter_context(plain.open("rb")), name)
            table = Table(name, SheetGrid(book, name, known, sheet))
        else:
            text = TextFile(plain, name, encoding)
            table = Table(name, _text_grid(path, text, known, sheet), text)
        if sheet is not None and not table.ticket_sheets:
            raise UserError(f"{name} is no workbook, so it has no sheets. Leave out --sheet.")
        yield table


def _text_grid(path: Path, text: TextFile, known: Collection[str], sheet: str | None) -> Grid:
    opening = next(text.blocks(), "").lstrip()
    if _MARKUP_START.match(opening):
        is_excel = NAMESPACE in opening and "<html" not in opening
        if not (is_excel or _HTML.search(opening)):
            raise _unreadable(text.name, "XML, but no Excel workbook")
        book = TextWorkbook(text, xml_rows if is_excel else html_rows)
        if not (book.sheets or is_excel):
            raise _unreadable(text.name, "a web page without a table")
        return SheetGrid(book, text.name, known, sheet)
    has_suffix = path.name.lower().removesuffix(".gz").endswith(_JSON_SUFFIXES)
    is_json = opening and (has_suffix or _JSON_START.match(opening))
    return JsonGrid(text, known) if is_json else DelimitedGrid(text, known)


def _unreadable(name: str, kind: str) -> UserError:
    return UserError(f"{name} is {kind}. Export the tickets as CSV, JSON or plain .xlsx.")
