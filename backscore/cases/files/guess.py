"""Proposing settings from an export's first rows."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import islice

from backscore.cases.files.names import BODY_NAMES, SUBJECT_NAMES
from backscore.cases.files.records import time_columns, usual_id_column, usual_time_column
from backscore.cases.files.table import Table
from backscore.core.names import name_key

_SAMPLE_ROWS = 3000
_MAX_CATEGORIES = 50
_MAX_CATEGORY_CHARS = 100
_WRITTEN_LATER = re.compile(
    "resol|solution|close|closing|note|comment|reply|response|answer|agent|feedback|last|latest|outcome|cause|"
    "worklog|lösung|kommentar|antwort|réponse|coment|respuesta"
)


@dataclass(frozen=True)
class Guess:
    id: str | None
    time: str | None
    text: list[str]
    """What the customer wrote at intake: the subject, then the body."""
    categories: dict[str, list[str]]
    """Columns with few distinct values, and those values, commonest first."""


@dataclass
class _Profile:
    filled: int = 0
    words: int = 0
    values: Counter[str] = field(default_factory=Counter)
    is_varied: bool = False

    def add(self, text: str) -> None:
        self.filled += 1
        # Chinese and Japanese have no spaces, but take three bytes a character.
        self.words += 1 + text.count(" ") + (len(text.encode()) - len(text)) // 4
        if not self.is_varied:
            self.values[text] += 1
            self.is_varied = len(self.values) > _MAX_CATEGORIES or len(text) > _MAX_CATEGORY_CHARS

    @property
    def is_category(self) -> bool:
        # In a handful of rows, even a label need not repeat.
        repeats = len(self.values) <= max(3, self.filled // 2)
        return self.filled > 0 and not self.is_varied and repeats


def guess_columns(table: Table) -> Guess:
    profiles = {column: _Profile() for column in table.columns}
    rows = 0
    for _, cells in islice(table.rows(table.columns), _SAMPLE_ROWS):
        rows += 1
        for profile, cell in zip(profiles.values(), cells, strict=True):
            if cell and (text := cell.strip()):
                profile.add(text)

    id = usual_id_column(table)
    time = usual_time_column(table)
    taken = {id, time, *time_columns(table)}
    others = {column: profile for column, profile in profiles.items() if column not in taken}
    texts = _intake_text(table, others, rows)
    categories = {
        column: [value for value, _ in profile.values.most_common()]
        for column, profile in others.items()
        if column not in texts and profile.is_category
    }
    return Guess(id, time, texts, categories)


def _intake_text(table: Table, profiles: dict[str, _Profile], rows: int) -> list[str]:
    def first_in_use(names: tuple[str, ...]) -> str | None:
        columns = (column for column in map(table.find, names) if column in profiles)
        return next((column for column in columns if column and (profiles[column].filled or not rows)), None)

    subject = first_in_use(SUBJECT_NAMES)
    prose = [
        column
        for column, profile in profiles.items()
        if column != subject
        and profile.filled > rows / 2
        and profile.words >= 3 * profile.filled
        and (profile.is_varied or len(profile.values) > profile.filled / 2)
        and not _WRITTEN_LATER.search(name_key(column))
    ]
    body = first_in_use(BODY_NAMES) or max(prose, key=lambda column: profiles[column].words, default=None)
    return [column for column in (subject, body) if column]
