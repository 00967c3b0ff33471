"""JSON and JSON Lines: a series of values, each a row, an array of rows, or an API's page with rows under a key."""

from collections import defaultdict
from collections.abc import Collection, Generator, Iterator, Sequence
from typing import Any

from backscore.cases.files.cells import MAX_CELL_CHARS, cell_text, listed, overlong, refusal, shown, storable
from backscore.cases.files.grid import NumberedRow
from backscore.cases.files.json_events import BadJson, Event, Events, elements, events_of, keys, read_value
from backscore.cases.files.text import TextFile
from backscore.core.errors import UserError
from backscore.core.names import name_key

_ROW_KEYS = ("tickets", "issues", "cases", "incidents", "conversations", "records", "result", "results", "rows", "data")
_MAX_COLUMNS = 20_000
_MAX_DEPTH = 8

KeyPath = tuple[str, ...]


def _flatten(row: dict[str, Any], into: dict[str, Any], prefix: str = "", depth: int = 0) -> dict[str, Any]:
    for key, value in row.items():
        into[prefix + key] = value
        if type(value) is dict:
            if value.get("type") == "doc" and "content" in value:
                into[prefix + key] = _document_text(value).strip()
            elif depth < _MAX_DEPTH:
                _flatten(value, into, f"{prefix}{key}.", depth + 1)
        elif key == "custom_fields" and _is_field_list(value):
            into.update((f"{prefix}{key}.{field['id']}", field["value"]) for field in value)
    return into


def _document_text(node: object, depth: int = 0) -> str:
    """The words of an Atlassian document, which is how Jira Cloud's API gives a description."""
    if not isinstance(node, dict) or depth > 50:
        return ""
    if isinstance(children := node.get("content"), list):
        return "".join(_document_text(child, depth + 1) for child in children).rstrip("\n") + "\n"
    if isinstance(attributes := node.get("attrs"), dict):
        node = attributes | node
    return "\n" if node.get("type") == "hardBreak" else cell_text(node.get("text") or node.get("url"))


def _is_field_list(value: object) -> bool:
    """Zendesk lists a ticket's custom fields, which often hold the label, as pairs of id and value."""
    return isinstance(value, list) and all(isinstance(item, dict) and item.keys() == {"id", "value"} for item in value)


def _arrays(first: Event, events: Events, path: KeyPath = ()) -> Iterator[KeyPath]:
    """Stop at the start of each array in a value. The caller must read the array."""
    if first[0] == "start_array":
        yield path
    elif first[0] == "start_map" and len(path) < _MAX_DEPTH:
        for key, event in keys(events):
            yield from _arrays(event, events, (*path, key))
    else:
        read_value(first, events)


class JsonGrid:
    def __init__(self, text: TextFile, known: Collection[str]) -> None:
        self._text = text
        try:
            self._path = self._find_rows(known)
        except BadJson as fault:
            raise UserError(f"{text.name} {fault}") from fault
        # Any row may be the first to have a key, so only a whole pass can list the columns.
        names: dict[str, None] = {}
        for _, row in self._objects():
            if not row.keys() <= names.keys():
                names.update({key: None for key, value in row.items() if type(value) is not dict})
                if len(names) > _MAX_COLUMNS:
                    raise self._no_rows()
        if not names:
            raise self._no_rows()
        self._keys = list(names)
        self.header = [storable(key) for key in names]

    @property
    def fraction_read(self) -> float:
        return self._text.fraction_read

    def rows(self, positions: Sequence[int]) -> Generator[NumberedRow]:
        wanted = [self._keys[position] for position in positions]
        for number, row in self._objects():
            cells = [storable(cell_text(row.get(key))) for key in wanted]
            for key, cell in zip(wanted, cells, strict=True):
                if len(cell) > MAX_CELL_CHARS:
                    raise overlong(self._text.name, number, key, cell)
            if any(cells) or any(cell_text(value) for value in row.values()):
                yield number, cells

    def _no_rows(self) -> UserError:
        return UserError(
            f"{self._text.name} holds no tickets. Export an array of objects, an object that has such an "
            'array under a key like "tickets", or one object a line.'
        )

    def _find_rows(self, known: Collection[str]) -> KeyPath | None:
        """The keys that lead to the rows in each top-level value, or None where each such value is itself a row."""
        events = events_of(self._text)
        if next(events)[0] != "start_map":
            return ()
        names: defaultdict[KeyPath, set[str]] = defaultdict(set)
        own_names: set[str] = set()
        for key, first in keys(events):
            if not first[0].startswith("start_"):
                own_names.add(name_key(key))
            for path in _arrays(first, events, (key,)):
                if name_key(path[-1]) == _ROW_KEYS[0] and not own_names:
                    return path
                for event in elements(events):
                    if isinstance(element := read_value(event, events), dict) and len(names[path]) < 100:
                        names[path].update(map(name_key, element))
        paths = [path for path, found in names.items() if found]
        usual = [path for key in _ROW_KEYS for path in paths if name_key(path[-1]) == key]
        # A ticket has arrays of its own, such as comments. What gives a page away is that it has no ticket's fields.
        if not paths or sum(name in known for name in own_names) > bool(usual) or (next(events, None) and not usual):
            return None
        paths = usual[:1] or [path for path in paths if not names[path].isdisjoint(known)] or paths
        if len(paths) > 1:
            raise UserError(
                f"{self._text.name} has several lists: {listed(['.'.join(path) for path in paths])}. "
                'Rename the one that holds the tickets to "tickets".'
            )
        return paths[0]

    def _objects(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Each row, numbered by its place among the rows."""
        number = 1
        try:
            for row in self._values():
                if isinstance(row, dict):
                    yield number, _flatten(row, {})
                elif row is not None:
                    problem = 'is not an object. Export each ticket as {"id": ..., "subject": ...}.'
                    raise refusal(self._text.name, number, None, cell_text(row), problem)
                number += 1
        except BadJson as fault:
            raise UserError(f"{self._text.name}, row {number}: this {fault}") from fault

    def _values(self) -> Iterator[object]:
        events = events_of(self._text)
        for first in events:
            if self._path is None:
                yield read_value(first, events)
                continue
            has_rows = False
            for path in _arrays(first, events):
                has_rows |= path == self._path
                for event in elements(events):
                    value = read_value(event, events)
                    if path == self._path:
                        yield value
            if not has_rows:
                where = f" under {shown('.'.join(self._path))}" if self._path else ""
                raise BadJson(
                    f"has no list of tickets{where}. It may be an API's error message. "
                    "Remove it, or export the file again."
                )
