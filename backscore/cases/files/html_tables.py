"""The web pages that Jira and Salesforce save as `.xls`. Each table is read as a workbook's sheet."""

import re
from collections.abc import Iterator
from html.parser import HTMLParser

from backscore.cases.files.cells import MAX_ROW_CHARS
from backscore.cases.files.grid import NumberedRow
from backscore.cases.files.text import TextFile
from backscore.core.errors import UserError

_LINE_BREAKS = frozenset({"br", "p", "div", "li", "tr"})
_SPACES = re.compile(r"\s+")


class _RowParser(HTMLParser):
    """Collects the rows of the outermost tables. A table inside a cell is part of that cell's text."""

    def __init__(self) -> None:
        super().__init__()
        self.finished: list[tuple[str, NumberedRow]] = []
        self.depth = self._tables = self._rows = 0
        self._cells: list[list[str]] = []

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag == "table":
            self.depth += 1
            if self.depth == 1:
                self._tables, self._rows = self._tables + 1, 0
        elif self.depth == 1 and tag == "tr":
            self._end_row()
        elif self.depth == 1 and tag in ("td", "th"):
            self._cells.append([])
        elif self._cells and tag in (*_LINE_BREAKS, "td"):
            self._cells[-1].append("\n" if tag in _LINE_BREAKS else " ")

    def handle_endtag(self, tag: str) -> None:
        if self.depth == 1 and tag in ("tr", "table"):
            self._end_row()
        if self.depth and tag == "table":
            self.depth -= 1

    def handle_data(self, data: str) -> None:
        if self._cells:
            self._cells[-1].append(_SPACES.sub(" ", data))

    def _end_row(self) -> None:
        if self._cells:
            self._rows += 1
            cells = ["\n".join(map(str.strip, "".join(parts).split("\n"))).strip() for parts in self._cells]
            self.finished.append((f"Table {self._tables}", (self._rows, cells)))
            self._cells = []


def html_rows(text: TextFile) -> Iterator[tuple[str, NumberedRow]]:
    """Each row of each table, with the table's name."""
    parser, unparsed = _RowParser(), 0
    for block in text.blocks():
        parser.feed(block)
        unparsed = 0 if parser.finished else unparsed + len(block)
        if unparsed > MAX_ROW_CHARS:
            raise UserError(f"{text.name} has a row of over {MAX_ROW_CHARS:,} characters. Shorten it.")
        yield from parser.finished
        parser.finished.clear()
    if parser.depth:
        raise UserError(f"{text.name} ends inside a table, so it is cut off. Export the tickets again.")
