"""What a cell's text is, whatever the format that held it."""

import json
import re
from collections.abc import Sequence
from datetime import date, time

from backscore.core.errors import UserError

MAX_CELL_CHARS = 2_000_000
MAX_ROW_CHARS = 16_000_000
# A spreadsheet keeps 15 digits, so a longer number has lost its last ones.
FIRST_INEXACT_NUMBER = 10**15
REPLACEMENT = "\ufffd"

_MOST_LISTED = 12
_SURROGATE = re.compile("[\ud800-\udfff]")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def cell_text(value: object) -> str:
    """A JSON or spreadsheet value as text. An inexact number keeps its exponent, so that it cannot pass for an id."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float() if value != value:
            return ""
        case float() if abs(value) >= FIRST_INEXACT_NUMBER:
            return f"{value:.14E}"
        case float() if value.is_integer():
            return str(int(value))
        case date() | time():
            return value.isoformat()
        case list() | dict():
            return json.dumps(value, ensure_ascii=False, default=cell_text)
        case _:
            return str(value)


def storable(text: str) -> str:
    """Text that Postgres accepts: without NUL, and with U+FFFD for each lone surrogate."""
    text = text.replace("\0", "")
    return text if text.isascii() else _SURROGATE.sub(REPLACEMENT, text)


def guard_formula(text: str) -> str:
    """Put an apostrophe before CSV text that a spreadsheet would run."""
    return "'" + text if _FORMULA.match(text) else text


def unguard_formula(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def is_blank(cells: Sequence[str]) -> bool:
    return not "".join(cells).strip()


def shown(value: str, width: int = 60) -> str:
    """A value for a message: short, and with control characters spelled out."""
    return repr(value if len(value) <= width else value[:width] + "…")


def listed(values: Sequence[str]) -> str:
    rest = f" and {len(values) - _MOST_LISTED:,} more" if len(values) > _MOST_LISTED else ""
    return ", ".join(map(shown, values[:_MOST_LISTED])) + rest


def refusal(file: str, row: int, column: str | None, value: str, problem: str) -> UserError:
    """`problem` continues the sentence that starts with the value, and gives the next step."""
    place = f"{file}, row {row}" if column is None else f"{file}, row {row}, column {shown(column)}"
    return UserError(f"{place}: {shown(value)} {problem}")


def overlong(file: str, row: int, column: str | None, value: str) -> UserError:
    return refusal(file, row, column, value, f"is over the limit of {MAX_CELL_CHARS:,} characters. Shorten it.")
