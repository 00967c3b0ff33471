"""Tells what the writer of an email wrote from the history that is quoted in it.

Losing a writer's words is far worse than keeping a quote, so whatever is in doubt stays.
"""

import re
from collections.abc import Iterator, Sequence

from backscore.cases.text import phrases
from backscore.cases.text.seams import Seam, on_own_lines, seam_at

_QUOTE_MARKS = re.compile(r"(?:> ?)++")
_MORE_THAN = re.compile(r">[$€£]?\d")
_RULE = re.compile(r"[-_=—* ]*+")
_SAYS_SOMETHING = re.compile(r"[^\s>_=*-]")
# A quote within the quote (but not Python's prompt), or a short line such as "Dear Jo," or "Kind regards,".
_SIGN_OF_AN_EMAIL = re.compile(r"> ?> |> ?[^\W\d][\w .]{1,25},$")
# "This is what I got:", or a title such as "--- Forwarded ---" in a language that we do not know.
_LEADS_ON = re.compile(r"[^\W\d] ?(?:[:\uff1a]|-{3,})$")
_GREETING = re.compile(r"(?:\w+ ){0,2}\w+,")
_QUOTATION_MARKS = ('"', "“", "„", "«", "「")


def written_lines(lines: Sequence[str], subject: str) -> list[str]:
    """The writer's lines, with those of a message that they forward. An email that only quotes keeps the quote."""
    unsigned = [part for line in lines for part in on_own_lines(line) if not phrases.DEVICE_SIGNATURE.match(part)]
    return _Email(unsigned if any(unsigned) else lines, subject).read()


class _Email:
    """Reads once from top to bottom."""

    def __init__(self, lines: Sequence[str], subject: str) -> None:
        self.lines, self.subject = lines, subject
        self.starts_thread = bool(subject) and not phrases.REPLY_SUBJECT.match(subject)
        marks = [_QUOTE_MARKS.match(line) for line in lines]
        self.is_quoted = [mark is not None for mark in marks]
        for place, line in enumerate(lines):
            if _MORE_THAN.match(line) and sum(self.is_quoted[max(place - 1, 0) : place + 2]) == 1:
                self.is_quoted[place], marks[place] = False, None
        self.bare = [line[mark.end() :] if mark else line for line, mark in zip(lines, marks, strict=True)]
        self.kept: list[str] = []
        self.last_written = -1  # the line
        self.history_starts: int | None = None
        self.kept_before_history = 0

    def read(self) -> list[str]:
        place = 0
        while place < len(self.lines):
            place = self._read_from(place)
        if self.last_written < 0:
            return list(self._content(0))
        if self.history_starts is not None and self.last_written < self.history_starts and self._points_at_history():
            return [*self.kept[: self.kept_before_history], *self._content(self.history_starts)]
        return self.kept

    def _read_from(self, place: int) -> int:
        """Returns the line to go on with."""
        seam = seam_at(self.bare, place)
        if seam and (seam.forwards or (seam.certain and phrases.FORWARD_SUBJECT.match(self.subject))):
            self._drop_rule()
            self.kept += self._content(place)
            self.last_written = len(self.lines)
            return len(self.lines)
        if self.is_quoted[place]:
            return self._read_quote(place)
        if seam and (after := self._read_seam(place, seam)):
            return after
        self.kept.append(self.lines[place])
        if _SAYS_SOMETHING.search(self.lines[place]):
            self.last_written = place
        return place + 1

    def _read_seam(self, place: int, seam: Seam) -> int | None:
        """None if it is the writer's line after all."""
        following = self._next_filled(seam.end)
        if following < len(self.lines) and self.is_quoted[following]:
            self._begin_history(place)
            return following
        if not seam.certain or "".join(self.lines[following : following + 1]).startswith(_QUOTATION_MARKS):
            return None
        if seam.subject is not None and self.last_written < 0 and self.history_starts is None:
            self.kept += [seam.subject, ""]  # these headers are the email's own
            return seam.end
        # A help desk may take the "Re:" off a reply's subject, but then the quoted subject is the same.
        if self.starts_thread and seam.could_be_typed and not (seam.subject and seam.subject in self.subject):
            return None
        self._begin_history(place)
        return len(self.lines)

    def _read_quote(self, place: int) -> int:
        end = place
        while end < len(self.lines) and self.is_quoted[end]:
            end += 1
        if self.history_starts is not None or self._is_history(place, end):
            self._begin_history(place)
        else:
            filled = [each for each in range(place, end) if self.bare[each]] or [place]
            self.kept += self.lines[filled[0] : filled[-1] + 1]
        return end

    def _is_history(self, start: int, end: int) -> bool:
        """With no "... wrote:" before it, a quote may be an error message or a figure such as "> 50 users"."""
        first = next((place for place in range(start, end) if self.bare[place]), start)
        opening = seam_at(self.bare, first)
        if opening.forwards if opening else _leads_on(self.bare[first]):
            return False
        if any((seam := seam_at(self.bare, place)) and seam.certain for place in range(first, end)):
            return True
        if self._last_line_leads_on() or self._next_filled(end) < len(self.lines):
            return False
        quote = self.lines[start:end]
        is_prose = not self.starts_thread and sum(line.endswith((".", "?", "!")) for line in quote) > 1
        return is_prose or bool(phrases.REPLY_SUBJECT.match(self.subject)) or any(map(_SIGN_OF_AN_EMAIL.match, quote))

    def _begin_history(self, place: int) -> None:
        self._drop_rule()
        if self.history_starts is None:
            self.history_starts, self.kept_before_history = place, len(self.kept)

    def _points_at_history(self) -> bool:
        """As in "my answers are below in red", "this is the email that I got:", or "Hello," and no more."""
        written = " ".join(self.kept).strip()
        return self._last_line_leads_on() or bool(_GREETING.fullmatch(written) or phrases.POINTS_BELOW.search(written))

    def _last_line_leads_on(self) -> bool:
        return self.last_written >= 0 and _leads_on(self.lines[self.last_written])

    def _next_filled(self, place: int) -> int:
        while place < len(self.lines) and not self.lines[place]:
            place += 1
        return place

    def _drop_rule(self) -> None:
        """Takes off the line of dashes that stood before another message."""
        while self.kept and _RULE.fullmatch(self.kept[-1]):
            self.kept.pop()
        self.kept.append("")

    def _content(self, place: int) -> Iterator[str]:
        """All that is said from here on, without quote marks, and of a block of headers only the subject."""
        while place < len(self.lines):
            seam = seam_at(self.bare, place)
            if seam and seam.certain:
                yield from ("", seam.subject or "", "")
                place = seam.end
            else:
                yield self.bare[place]
                place += 1


def _leads_on(line: str) -> bool:
    return bool(_LEADS_ON.search(line[-40:]))
