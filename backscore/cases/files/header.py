"""Telling a report's table from the titles, blank rows and footers around it."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from statistics import median_high

from backscore.cases.files.cells import is_blank
from backscore.cases.files.grid import NumberedRow
from backscore.core.names import name_key

HEAD_ROWS = 50
_TOTALS = frozenset({"Total", "TOTAL", "Totals", "Grand Total", "Summe", "Gesamt"})
_ONLY_NUMBERS = re.compile(r"[\d.,\s]*")


def known_names(cells: Sequence[str], known: Collection[str]) -> int:
    return len({key for cell in cells if len(cell) < 200 and (key := name_key(cell)) in known})


def filled(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def find_header(head: Sequence[NumberedRow], known: Collection[str]) -> NumberedRow:
    """The header among a file's first rows, which must not be blank."""
    usual_width = median_high(filled(cells) for _, cells in head)

    def is_wide(cells: Sequence[str]) -> bool:
        return filled(cells) >= max(min(2, usual_width), 0.6 * usual_width)

    def is_wordy(cells: Sequence[str]) -> bool:
        return all(any(map(str.isalpha, cell)) for cell in cells if any(map(str.isdigit, cell)))

    def likeness(row: NumberedRow) -> tuple[int, bool, bool, int]:
        cells = row[1]
        names = known_names(cells, known)
        # One known name is weak evidence: a title may be "Created: today", and a ticket's subject "Description".
        named = names if names > 1 and is_wordy(cells) else 0
        return named, is_wide(cells), names > 0 or is_wordy(cells), names * (usual_width == 1)

    return max(head, key=likeness)


def body_rows(rows: Iterable[NumberedRow], header: NumberedRow) -> Iterator[NumberedRow]:
    """The rows under the header, without blank ones, repeats of the header, and a footer.

    A footer ends a wide table: a row of totals, or rows after a blank one that fill only the first column.
    """
    header_number, names = header
    may_have_footer = filled(names) > 2
    may_be_past_end = False
    footer: list[NumberedRow] = []
    for row in rows:
        number, cells = row
        if number <= header_number or cells == names:
            continue
        if not cells or (not cells[0].strip() and is_blank(cells)):
            may_be_past_end = may_have_footer
            continue
        if cells[0] in _TOTALS and may_have_footer and _ONLY_NUMBERS.fullmatch("".join(cells[1:])):
            footer.append(row)
            may_be_past_end = True
            continue
        if may_be_past_end:
            if len(footer) < 10 and is_blank(cells[1:]):
                footer.append(row)
                continue
            yield from footer
            footer.clear()
            may_be_past_end = False
        yield row
