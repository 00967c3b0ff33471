"""Prepares the text of a case from its fields, without a database."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Self

from backscore.cases.files.cells import storable
from backscore.cases.text import phrases
from backscore.cases.text.clutter import tidy_lines
from backscore.cases.text.comments import opening_message, read_comments
from backscore.cases.text.history import written_lines
from backscore.cases.text.markup import without_markup
from backscore.core.contracts import Terms

PLAIN = "plain-text-v1"
EMAIL = "email-v1"

# About 1,000 tokens of English: under 3 s of Ardana's time on a CPU.
DEFAULT_MAX_CHARS = 4000

_GAP = "\n[…]\n"
# What Unicode calls white space, as in the SQL function `trimmed`. Python's own idea of it has four more characters.
_WHITE_SPACE = " \t\n\r\f\v\x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_BLANK_LINES = re.compile(r"\n{3,}")


@dataclass(frozen=True)
class Recipe:
    """The part of a contract that decides what text is sent."""

    fields: tuple[str, ...]
    preprocessing: str
    max_chars: int | None

    @classmethod
    def of(cls, terms: Terms) -> Self:
        return cls(terms.fields, terms.preprocessing, terms.max_chars)

    def prepare(self, fields: Mapping[str, str | None]) -> str:
        """The text as it is sent. For a stored case use `stored_texts`, which knows what was sent before."""
        values = [fields.get(name) or "" for name in self.fields]
        if self.preprocessing == PLAIN:
            return _joined(value.strip(_WHITE_SPACE) for value in values)[: self.max_chars]
        return _start_and_end(_as_written(values), self.max_chars)


def _as_written(values: list[str]) -> str:
    first_line = values[0] if values[1:] and "\n" not in values[0] else ""
    subject = next((value for value in values if _is_marked_subject(value)), first_line)
    # An export may hold the opening message twice: as the description, and as the first comment.
    return _joined(dict.fromkeys(_message(value, subject) for value in values))


def _is_marked_subject(value: str) -> bool:
    """Whether a field is one line that starts with "Re:" or "Fwd:"."""
    return bool(phrases.FORWARD_SUBJECT.match(value) or phrases.REPLY_SUBJECT.match(value)) and "\n" not in value


def _message(value: str, subject: str) -> str:
    if (comments := read_comments(value := storable(value))) is not None:
        value = storable(opening_message(comments))
    lines = written_lines(tidy_lines(without_markup(value)), subject)
    return _BLANK_LINES.sub("\n\n", "\n".join(lines)).strip()


def _joined(parts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, parts))


def _start_and_end(text: str, max_chars: int | None) -> str:
    """A long message says what happened at its start, and often what is wanted at its end."""
    if max_chars is None or len(text) <= max_chars:
        return text
    end = max_chars // 4 - len(_GAP)
    return text[:max_chars] if end <= 0 else text[: max_chars - end - len(_GAP)] + _GAP + text[-end:]
