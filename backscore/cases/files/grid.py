"""What each format's reader offers to `Table`."""

from collections.abc import Generator, Sequence
from typing import Protocol

NumberedRow = tuple[int, list[str]]


class Grid(Protocol):
    header: list[str]
    """Column names as in the file: some may be blank or repeated."""

    @property
    def fraction_read(self) -> float: ...

    def rows(self, positions: Sequence[int]) -> Generator[NumberedRow]:
        """A fresh pass over the rows that are not blank, with the cells at these places in the header."""
        ...
