"""A JSON text that is too large to load, as the events of a streaming parser."""

import re
from collections.abc import Generator, Iterator
from typing import Any

import ijson

from backscore.cases.files.cells import MAX_CELL_CHARS, MAX_ROW_CHARS
from backscore.cases.files.text import TextFile

Event = tuple[str, Any]
Events = Iterator[Event]

# Real exports hold three things that the parser refuses or garbles: half of a surrogate pair, where a help desk cut
# text inside an emoji; Python's NaN; and integers beyond 64 bits.
_ESCAPE = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_ODD_NUMBER = re.compile(r'":(?<!\\":) ?(?:NaN|(-?\d{19,}))(?=\s*[,}])')


class BadJson(Exception):
    """A fault in the text. Its message is the rest of a sentence that begins with the place."""


def events_of(text: TextFile) -> Generator[Event]:
    events = ijson.sendable_list()
    parser = ijson.basic_parse_coro(events, multiple_values=True, use_float=True)
    unparsed = 0
    try:
        for piece in _pieces(text):
            parser.send(_standard(piece).encode())
            yield from events
            unparsed = 0 if events else unparsed + len(piece)
            _check_length(unparsed)
            events.clear()
        parser.close()
    except ijson.JSONError as error:
        # What came before the fault goes first, so that the fault is reported at its own row.
        yield from events
        fault = str(error).partition("\n")[0].removesuffix(".")[:80]
        raise BadJson(f"is not valid JSON ({fault}). Mend it, or export the file again if it is cut off.") from error
    yield from events


def _pieces(text: TextFile) -> Iterator[str]:
    """The text in pieces that end at a comma, and so split no escape and no number."""
    rest = ""
    for block in text.blocks():
        whole, comma, tail = block.rpartition(",")
        if comma:
            yield rest + whole + comma
            rest = ""
        rest += tail
        _check_length(len(rest))
    yield rest + "\n"


def _check_length(characters: int) -> None:
    if characters > MAX_ROW_CHARS:
        raise BadJson(f"is over the limit of {MAX_CELL_CHARS:,} characters a field. Shorten it.")


def _standard(piece: str) -> str:
    if "\\ud" in piece or "\\uD" in piece:
        piece = _ESCAPE.sub(lambda found: r"\ufffd" if found[1] else found[0], piece)
    return _ODD_NUMBER.sub(lambda found: f'":"{found[1] or ""}"', piece)


def read_value(first: Event, events: Events, depth: int = 0) -> Any:
    """The value that starts with this event. It takes the rest of the value from `events`."""
    kind, value = first
    if depth > 200:
        raise BadJson("has values that are nested too deeply. Export the file again.")
    if kind == "start_map":
        members = {}
        for kind, key in events:
            if kind == "end_map":
                break
            event = next(events)
            members[key] = read_value(event, events, depth + 1) if event[1] is None else event[1]
        return members
    if kind == "start_array":
        return [read_value(event, events, depth + 1) for event in elements(events)]
    return value


def elements(events: Events) -> Events:
    """The first event of each element of the array that has just started. The caller must read each element."""
    return iter(events.__next__, ("end_array", None))


def keys(events: Events) -> Iterator[tuple[str, Event]]:
    """Each key of the object that has just started, and its value's first event. The caller must read each value."""
    return ((key, next(events)) for _, key in iter(events.__next__, ("end_map", None)))
