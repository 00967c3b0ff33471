"""CSV and TSV."""

import csv
import io
import re
from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice

from backscore.cases.files.cells import MAX_CELL_CHARS, MAX_ROW_CHARS, is_blank, refusal, unguard_formula
from backscore.cases.files.grid import NumberedRow
from backscore.cases.files.header import HEAD_ROWS, body_rows, filled, find_header, known_names
from backscore.cases.files.text import TextFile
from backscore.core.errors import UserError

_SEPARATORS = (",", ";", "\t", "|", ", ", "; ")
_SEPARATOR_LINE = re.compile(r'"?sep=([^"\r\n])"?[,;\t ]*(?:[\r\n]|$)', re.IGNORECASE)


class DelimitedGrid:
    def __init__(self, text: TextFile, known: Collection[str]) -> None:
        csv.field_size_limit(MAX_CELL_CHARS)
        self._text = text
        self.header: list[str] = []
        declared = _SEPARATOR_LINE.match(next(text.blocks(), ""))
        self._first_line = 2 if declared else 1
        heads = {separator: self._head(separator) for separator in (declared[1] if declared else _SEPARATORS)}
        headers = {separator: find_header(head, known) for separator, head in heads.items() if head}
        if not headers:
            # Either the very first row is broken, which this reports, or there is none.
            for _ in self._parse(next(iter(heads))):
                pass
            raise UserError(f"{text.name} is empty. Export the tickets again.")

        def fit(separator: str) -> tuple[int, int, int, int]:
            names = headers[separator][1]
            as_wide = sum(len(cells) == len(names) > 1 for _, cells in heads[separator])
            return known_names(names, known), as_wide, filled(names), -sum(name.startswith(" ") for name in names)

        self._separator = max(headers, key=fit)
        self._header_line, self.header = headers[self._separator]

    @property
    def fraction_read(self) -> float:
        return self._text.fraction_read

    def rows(self, positions: Sequence[int]) -> Generator[NumberedRow]:
        width = len(self.header)
        for number, cells in body_rows(self._parse(self._separator), (self._header_line, self.header)):
            if len(cells) != width:
                cells = self._fitted(number, cells)
            yield number, [unguard_formula(c) if "'" <= (c := cells[i]) < "(" else c for i in positions]

    def _fitted(self, number: int, cells: list[str]) -> list[str]:
        """Allow for separators at the end of a line. Any other difference in width means cells in the wrong column."""
        width = len(self.header)
        if len(cells) > width and not is_blank(cells[width:]):
            problem = f"lies beyond the header's {width} columns. Put text that holds {self._separator!r} in quotes."
            raise refusal(self._text.name, number, None, next(filter(str.strip, cells[width:])), problem)
        if len(cells) < width and not is_blank(self.header[len(cells) :]):
            problem = (
                f"ends the row after {len(cells)} of {width} columns: the file is cut off, or text with a line break "
                "is not in quotes. Mend the row or export the file again."
            )
            raise refusal(self._text.name, number, self.header[len(cells) - 1], cells[-1], problem)
        return cells + [""] * (width - len(cells))

    def _head(self, separator: str) -> list[NumberedRow]:
        head: list[NumberedRow] = []
        # A wrong separator breaks the quoting. With the right one, `rows` meets the fault again and reports it.
        with suppress(UserError):
            for row in islice((row for row in self._parse(separator) if not is_blank(row[1])), HEAD_ROWS):
                head.append(row)
        return head

    def _parse(self, separator: str) -> Iterator[NumberedRow]:
        reader = csv.reader(self._lines(), delimiter=separator[0], skipinitialspace=len(separator) > 1, strict=True)
        number = 1
        try:
            for cells in reader:
                if number >= self._first_line:
                    yield number, cells
                number = reader.line_num + 1
        except csv.Error as error:
            raise self._broken(number, reader.line_num, separator, str(error)) from error

    def _lines(self) -> Iterator[str]:
        def whole_lines() -> Iterator[list[str]]:
            unfinished: list[str] = []
            for block in self._text.blocks():
                lines = io.StringIO(block, newline="").readlines()
                tail = None if block.endswith(("\n", "\r")) else lines.pop()
                if lines:
                    lines[0] = "".join([*unfinished, lines[0]])
                    unfinished.clear()
                    yield lines
                if tail:
                    unfinished.append(tail)
                if sum(map(len, unfinished)) > MAX_ROW_CHARS:
                    # The parser can say better what is wrong, if it is one cell.
                    yield ["".join(unfinished)]
                    raise UserError(f"{self._text.name} has a line of over {MAX_ROW_CHARS:,} characters. Shorten it.")
            if unfinished:
                yield ["".join(unfinished)]

        return chain.from_iterable(whole_lines())

    def _broken(self, first_line: int, last_line: int, separator: str, fault: str) -> UserError:
        """The csv module does not say in which cell it stopped, so read the row again, leniently."""
        row = "".join(islice(self._lines(), first_line - 1, last_line))[: 3 * MAX_CELL_CHARS]
        csv.field_size_limit(len(row) + 1)
        cells = next(
            csv.reader(io.StringIO(row, newline=""), delimiter=separator[0], skipinitialspace=len(separator) > 1)
        )
        csv.field_size_limit(MAX_CELL_CHARS)
        if "field limit" in fault:
            position = max(range(len(cells)), key=lambda i: len(cells[i]))
            problem = f"is over the limit of {MAX_CELL_CHARS:,} characters. Shorten it, or close its quote."
        elif "end of data" in fault:
            position = len(cells) - 1
            problem = "opens a quote that is never closed. Close it, or export the file again if it is cut off."
        else:
            position = next((i for i, cell in enumerate(cells) if '"' in cell or "\n" in cell), 0)
            problem = "has an unclosed or stray quote. Put the whole cell in quotes and double each quote inside it."
        column = self.header[position] if position < len(self.header) else None
        return refusal(self._text.name, first_line, column, cells[position], problem)
