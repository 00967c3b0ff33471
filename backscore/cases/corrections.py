"""Telling a correction from an edit. A label stays with a case's first text, unless that text was a mistake."""

import contextlib
from collections.abc import Mapping

from backscore.cases.columns import FileOptions
from backscore.core.database import Sql

_CODE_PAGES = (*(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949, 950)), "gb18030", "koi8-r", "mac-roman")


def accept_corrections(sql: Sql, options: FileOptions, known_mistakes: list[int]) -> int:
    """Makes the staged text count as the first, for these cases and those whose first was the same bytes misread.

    With --corrections it does so for all.
    """
    if options.corrections:
        keys = sql.values("importing.edited_cases")
    else:
        keys = known_mistakes + _misread(sql, options.encoding)
    return sql.run("importing.accept_corrections", keys=keys)


def count_labelled_edits(sql: Sql) -> int:
    count: int = sql.value("importing.count_labelled_edits")
    return count


def _misread(sql: Sql, encoding: str | None) -> list[int]:
    encodings = {"utf-8", *_CODE_PAGES, encoding or "utf-8"}
    pairs = sql.stream("importing.edited_texts")
    return [key for key, first, present in pairs if _as_bytes(first, encodings) & _as_bytes(present, encodings)]


def _as_bytes(fields: Mapping[str, object], encodings: set[str]) -> set[bytes]:
    text, found = "\0".join(map(str, fields.values())), set()
    for encoding in encodings:
        with contextlib.suppress(UnicodeError):
            found.add(text.encode(encoding))
    return found
