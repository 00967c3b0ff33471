"""Stepping through a JSON text that is too large to load. The standard library parses each value.

Streaming parsers in C reject or mangle lone surrogates, which help desks write when they cut text inside an emoji.
"""

import json
import re
from collections.abc import Iterator
from typing import Any

from backscore.cases.files.cells import MAX_CELL_CHARS, MAX_ROW_CHARS, refusal
from backscore.cases.files.text import TextFile, line_count
from backscore.core.errors import UserError

_NOT_SPACE = re.compile(r"[^ \t\r\n]")
_DECODER = json.JSONDecoder(strict=False)
# Longer than any JSON token other than a string, so that a fault this far from the end is not a token cut in two.
_MARGIN = 64


class JsonCursor:
    def __init__(self, text: TextFile) -> None:
        self._name = text.name
        self._blocks = text.blocks()
        self._buffer = ""
        self._position = 0
        self._line = 1
        self._line_position = 0

    def line(self) -> int:
        """The line on which the next value starts."""
        self.peek()
        self._count_lines()
        return self._line

    def peek(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while not (found := _NOT_SPACE.search(self._buffer, self._position)):
            self._position = len(self._buffer)
            if not self._read_more():
                return ""
        self._position = found.start()
        return found[0]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                ran_out = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - _MARGIN
                ahead = error.pos - self._position
                if not (ran_out and self._read_more()):
                    raise self._invalid(error.msg, ahead) from error
            except (ValueError, RecursionError) as error:
                raise self._invalid("a number is too long or values are nested too deeply") from error
            else:
                length = end - self._position
                if end < len(self._buffer) - _MARGIN or not self._read_more():
                    self._position += length
                    return value

    def elements(self) -> Iterator[None]:
        """Stop before each element of the array that comes next. The caller must consume the element."""
        return self._members("[", "]")

    def names(self) -> Iterator[str]:
        """Stop before each value of the object that comes next. The caller must consume the value."""
        for _ in self._members("{", "}"):
            if self.peek() != '"':
                raise self._invalid("Expecting a name in double quotes")
            key = self.value()
            self._take(":")
            yield key

    def _members(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._take(",")
        self._take(closing)

    def _take(self, mark: str) -> None:
        if self.peek() != mark:
            raise self._invalid(f"Expecting {mark!r}")
        self._position += 1

    def _count_lines(self) -> None:
        self._line += line_count(self._buffer[self._line_position : self._position])
        self._line_position = self._position

    def _read_more(self) -> bool:
        """Double what is unread, so that a long value is parsed only a few times."""
        self._count_lines()
        parts = [self._buffer[self._position :]]
        if len(parts[0]) > MAX_ROW_CHARS:
            problem = (
                f"is over the limit of {MAX_CELL_CHARS:,} characters a field or {MAX_ROW_CHARS:,} a row. Shorten it."
            )
            raise refusal(self._name, self._line, None, parts[0], problem)
        wanted = len(parts[0])
        while wanted >= 0 and (block := next(self._blocks, "")):
            parts.append(block)
            wanted -= len(block)
        if len(parts) == 1:
            return False
        self._buffer, self._position, self._line_position = "".join(parts), 0, 0
        return True

    def _invalid(self, fault: str, ahead: int = 0) -> UserError:
        self._position += ahead
        self._count_lines()
        near = self._buffer[max(0, self._position - 25) : self._position + 25]
        fault = fault.removesuffix(" starting at")
        problem = f"is not valid JSON ({fault}). Mend it, or export the file again if it is cut off."
        return refusal(self._name, self._line, None, near, problem)
