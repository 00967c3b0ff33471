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
from backscore.cases.files.json_rows import JsonGrid
from backscore.cases.files.names import USUAL_NAMES
from backscore.cases.files.source import STANDARD_INPUT, first_bytes, plain_file
from backscore.cases.files.text import TextFile
from backscore.core.errors import UserError
from backscore.core.names import name_key

_NULLS = frozenset({"null", "NULL"})
_JSON_START = re.compile(r'(\{\s*("|\}|$)|\[\s*([{\[\]]|$))')
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password",
    b"%PDF": "a PDF",
    b"PAR1": "a Parquet file",
    b"<?xml": "XML",
    b"<html": "a web page",
    b"<!DOCTYP": "a web page",
    b"<!doctyp": "a web page",
}


class Table:
    def __init__(self, name: str, grid: Grid, text: TextFile | None = None) -> None:
        self.name = name
        self.text = text  # a workbook has no encoding to tell of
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

    def fraction_read(self) -> float:
        """How far the latest pass has come, from 0 to 1."""
        return self._grid.fraction_read


def _is_json(path: Path, text: TextFile) -> bool:
    opening = next(text.blocks(), "").lstrip()
    has_suffix = path.name.lower().removesuffix(".gz").endswith(_JSON_SUFFIXES)
    return bool(opening and (has_suffix or _JSON_START.match(opening)))


@contextmanager
def open_table(path: Path, expected: Collection[str] = (), encoding: str | None = None) -> Iterator[Table]:
    """Open an export; "-" is standard input. The `expected` column names help to find the header."""
    name = "standard input" if path == STANDARD_INPUT else str(path)
    known = USUAL_NAMES | {name_key(column) for column in expected}
    with ExitStack() as cleanup:
        plain = cleanup.enter_context(plain_file(path, name))
        start = first_bytes(plain)
        for signature, kind in _OTHER_FORMATS.items():
            if start.startswith(signature):
                raise UserError(f"{name} is {kind}. Export the tickets as CSV, JSON or plain .xlsx.")
        if start.startswith(b"PK\x03\x04"):
            from backscore.cases.files.workbook import WorkbookGrid

            yield Table(name, WorkbookGrid(cleanup.enter_context(plain.open("rb")), name, known))
        else:
            text = TextFile(plain, name, encoding)
            grid = JsonGrid(text, known) if _is_json(path, text) else DelimitedGrid(text, known)
            yield Table(name, grid, text)
