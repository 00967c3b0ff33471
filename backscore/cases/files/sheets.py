"""Choosing the sheet that holds the tickets, whatever the workbook's format."""

from collections.abc import Callable, Collection, Generator, Iterator, Sequence
from itertools import islice
from typing import Protocol

from backscore.cases.files.cells import MAX_CELL_CHARS, is_blank, listed, overlong, shown
from backscore.cases.files.grid import NumberedRow
from backscore.cases.files.header import HEAD_ROWS, body_rows, find_header, known_names
from backscore.cases.files.text import TextFile
from backscore.core.errors import UserError
from backscore.core.names import name_key


class Workbook(Protocol):
    sheets: dict[str, bool]
    """Each sheet's name, and whether it is visible."""

    @property
    def fraction_read(self) -> float: ...

    def rows(self, sheet: str) -> Iterator[NumberedRow]: ...


class TextWorkbook:
    """A workbook in a text file, whose sheets follow one another. `parse` gives each row with its sheet's name."""

    def __init__(self, text: TextFile, parse: Callable[[TextFile], Iterator[tuple[str, NumberedRow]]]) -> None:
        self._text, self._parse = text, parse
        self.sheets = {sheet: True for sheet, _ in parse(text)}

    @property
    def fraction_read(self) -> float:
        return self._text.fraction_read

    def rows(self, sheet: str) -> Iterator[NumberedRow]:
        return (row for name, row in self._parse(self._text) if name == sheet)


class SheetGrid:
    """The wanted sheet, or else the first visible one whose header has the most known names."""

    def __init__(self, book: Workbook, name: str, known: Collection[str], wanted: str | None) -> None:
        self._book, self._name = book, name
        sheets = [sheet for sheet, is_visible in book.sheets.items() if is_visible]
        if wanted is not None:
            alike = [sheet for sheet in book.sheets if name_key(sheet) == name_key(wanted)]
            if not alike:
                raise UserError(f"{name} has no sheet {shown(wanted)}. Its sheets are {listed(sheets)}.")
            sheets = [wanted if wanted in alike else alike[0]]
        headers = {sheet: find_header(head, known) for sheet in sheets if (head := self._head(sheet))}
        if not headers:
            raise UserError(f"{name} is empty. Export the tickets again.")
        fits = {sheet: known_names(names, known) for sheet, (_, names) in headers.items()}
        self._sheet = max(fits, key=fits.__getitem__)
        self._header_row, self.header = headers[self._sheet]
        self.ticket_sheets = [
            sheet for sheet in headers if headers[sheet][1] == self.header or fits[sheet] == fits[self._sheet] > 1
        ]

    @property
    def fraction_read(self) -> float:
        return self._book.fraction_read

    def rows(self, positions: Sequence[int]) -> Generator[NumberedRow]:
        for number, cells in body_rows(self._book.rows(self._sheet), (self._header_row, self.header)):
            cells += [""] * (len(self.header) - len(cells))
            for position in positions:
                if len(cells[position]) > MAX_CELL_CHARS:
                    raise overlong(self._name, number, self.header[position], cells[position])
            yield number, [cells[position] for position in positions]

    def _head(self, sheet: str) -> list[NumberedRow]:
        return list(islice((row for row in self._book.rows(sheet) if not is_blank(row[1])), HEAD_ROWS))
