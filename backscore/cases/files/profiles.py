"""What each column's values look like, judged by a file's first rows."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from statistics import fmean
from zoneinfo import ZoneInfo

from backscore.cases.files.names import TIME_WORDS
from backscore.cases.files.table import Table
from backscore.cases.files.times import TimeReader, WrongOrder, is_number

_SAMPLE_ROWS = 3000
_SAMPLE_CELLS = 1_000_000
_CELL_CHARS = 1000
_MAX_CATEGORIES = 50
_MAX_CATEGORY_CHARS = 100
# Chinese, Japanese and Thai have no spaces, so two of their characters count as a word.
_WORD = re.compile(r"[\u0e00-\u0e7f\u3040-\u9fff]{1,2}|(?<![\w@./'-])[^\W\d_]\w*")
_TAG = re.compile(r"</?\w[^<>]*>")
_NOT_A_VERSION = re.compile(r"[:/]|\d{4}|[^\W\d]")


def _words_of(text: str) -> list[str]:
    return _WORD.findall(_TAG.sub(" ", text))


def resemble(one: str, other: str) -> bool:
    """Whether one text could be an edit of the other: over half of the shorter one's words are in both."""
    words, other_words = (set(_words_of(text.lower())) for text in (one, other))
    return not (words and other_words) or len(words & other_words) > min(len(words), len(other_words)) / 2


class Profile:
    """One column's first cells."""

    def __init__(self, column: str, cells: Sequence[str]) -> None:
        self.column, self.cells = column, cells
        self.values = Counter(filter(None, cells))
        self.filled = self.values.total()

    @property
    def share_filled(self) -> float:
        return self.filled / max(1, len(self.cells))

    @property
    def share_distinct(self) -> float:
        return len(self.values) / max(1, self.filled)

    @property
    def is_category(self) -> bool:
        # In a handful of rows, even a label need not repeat.
        is_few = 0 < len(self.values) <= min(_MAX_CATEGORIES, max(3, self.filled // 2))
        return is_few and max(map(len, self.values)) <= _MAX_CATEGORY_CHARS

    @cached_property
    def _words(self) -> list[list[str]]:
        return [_words_of(value) for value in islice(self.values, 200)]

    @property
    def mean_words(self) -> float:
        return fmean(map(len, self._words)) if self.values else 0

    @property
    def is_names(self) -> bool:
        """Whether nearly all words have capitals, as in names of people, firms and places."""
        words = [word for value in self._words for word in value if word.isalpha()]
        capitals = sum(word[0].isupper() for word in words)
        is_shouting = self.mean_words > 5 and all(value.isupper() for value in self.values)
        return capitals > 0.8 * len(words) and not is_shouting

    @property
    def is_list(self) -> bool:
        return sum(value.startswith(("[{", '["', "[]", '{"')) for value in self.values) > len(self.values) / 2

    @cached_property
    def is_times(self) -> bool:
        reader = TimeReader(ZoneInfo("UTC"), lambda: "dmy")

        def is_time(text: str) -> bool:
            # Any id or amount would pass for an epoch time or an Excel serial, and 1.2.10 for a date.
            if (is_number(text) or not _NOT_A_VERSION.search(text)) and not TIME_WORDS.are_in(self.column):
                return False
            try:
                reader.read(text)
            except ValueError as error:
                return isinstance(error, WrongOrder)
            return True

        texts = list(islice(filter(None, self.cells), 10))
        return bool(texts) and sum(map(is_time, texts)) >= 0.7 * len(texts)


def profile_columns(table: Table) -> dict[str, Profile]:
    most = min(_SAMPLE_ROWS, _SAMPLE_CELLS // max(1, len(table.columns)))
    rows = [[cell.strip()[:_CELL_CHARS] for cell in cells] for _, cells in islice(table.rows(table.columns), most)]
    return {column: Profile(column, [row[place] for row in rows]) for place, column in enumerate(table.columns)}
