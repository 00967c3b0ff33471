"""Telling a correction from an edit. A label stays with a case's first text, unless that text was a mistake."""

import contextlib
from collections.abc import Mapping

from backscore.core.database import Sql

_CODE_PAGES = (*(f"cp{page}" for page in (*range(1250, 1258), 874, 932, 949, 950)), "gb18030", "koi8-r", "mac-roman")
_EDITED = "staged join backscore.ticket t using (case_id) where t.revision <> t.first_revision"


def accept_corrections(sql: Sql, encoding: str | None, *, all_of_them: bool) -> int:
    """Makes the staged text count as a case's first: where the first was the same bytes misread, or everywhere."""
    keys = sql.values(f"select t.key from {_EDITED}") if all_of_them else _misread(sql, encoding)
    return sql.run("update backscore.ticket set first_revision = revision where key = any (%(keys)s)", keys=keys)


def count_labelled_edits(sql: Sql) -> int:
    count: int = sql.value(
        f"select count(*) from {_EDITED} and exists (select from backscore.label_event where case_key = t.key offset 0)"
    )
    return count


def _misread(sql: Sql, encoding: str | None) -> list[int]:
    encodings = {"utf-8", *_CODE_PAGES, encoding or "utf-8"}
    pairs = sql.stream(
        f"""
        select * from (
            select t.key,
                   (select fields from backscore.revision where (case_key, number) = (t.key, t.first_revision)),
                   (select fields from backscore.revision where (case_key, number) = (t.key, t.revision))
            from {_EDITED} offset 0
        ) pair (key, first, present)
        where octet_length(first::text) > length(first::text)  -- ASCII reads the same in all of them
        """
    )
    return [key for key, first, present in pairs if _as_bytes(first, encodings) & _as_bytes(present, encodings)]


def _as_bytes(fields: Mapping[str, object], encodings: set[str]) -> set[bytes]:
    text, found = "\0".join(map(str, fields.values())), set()
    for encoding in encodings:
        with contextlib.suppress(UnicodeError):
            found.add(text.encode(encoding))
    return found
