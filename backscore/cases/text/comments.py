"""A ticket's list of comments, as help desks export it, and which of them is the customer's opening message."""

import ast
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from json import JSONDecoder

from pydantic_core import from_json

from backscore.cases.comment_words import CommentMark, as_flag, flag_meanings, is_of_kind, names_a_kind

Comment = Mapping[str, object]

# Keys and values are compared in lower case and without punctuation, so `is_public` stands for `isPublic` too.
_TEXT_KEYS = ["plainbody", "bodytext", "body", "commentbody", "textbody", "htmlbody", "bodyhtml", "text", "content"]
_TEXT_KEYS += [
    "plaintext",
    "comment",
    "message",
    "value",
    "description",
    "html",
    "note",
    "notes",
    "contents",
]  # the best first
_CREATION_KEYS = ["createdat", "created", "createddate", "createdtime", "syscreatedon", "commentedtime"]
_TIME_KEYS = [*_CREATION_KEYS, "timestamp", "date", "time"]
_AUTHOR_KEYS = {"author", "sender", "from", "user", "createdby", "commenter"}
_COMMENT_KEYS = {"body", "authorid", "userid", "channel", *_CREATION_KEYS, *_AUTHOR_KEYS}

_LOOKS_LIKE_DATA = re.compile(r"""\s*+(?:\[\s*+)?\{\s*+["']|\s*+\[\s*+\]\s*+\Z""")
_NOT_A_LETTER = re.compile(r"[\W_]+")


def read_comments(text: str) -> list[Comment] | None:
    """The comments in a field that holds a list of them. None for any other text, other JSON included."""
    if not _LOOKS_LIKE_DATA.match(text):
        return None
    found, is_whole = _parse(text.strip())
    if found == []:
        return []
    is_one_comment = isinstance(found, dict) and _says_if_private(found) and _by_plain_key(found).keys() & {*_TEXT_KEYS}
    for listed in (found, *(found.values() if isinstance(found, dict) else ()), [found] if is_one_comment else None):
        members = listed if isinstance(listed, list) else []
        comments = [_unwrapped(each) for each in members if isinstance(each, dict)]
        if any(map(_is_comment, comments)):
            # The last one of a list that was cut may have lost its mark of being private. The first one opens it.
            return list(comments if is_whole else comments[:-1] or comments)
    return None


def opening_message(comments: Sequence[Comment]) -> str:
    """The customer's first public comment, or else anyone's. Empty when all are private."""
    public = [each for each in comments if not _is_private(each) and _text_of(each).strip()]
    times = [time for each in public if (time := _time_of(each)) is not None]
    if len(times) == len(public):
        public = [public[place] for place in sorted(range(len(public)), key=times.__getitem__)]
    opening = next((each for each in public if not _is_from_agent(each)), public[0] if public else {})
    return _text_of(opening)


def _parse(text: str) -> tuple[object, bool]:
    """Reads JSON, a list as Python prints it, or JSON that was too long for a cell. Also says whether it was whole."""
    with suppress(ValueError):
        return from_json(text), True
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return ast.literal_eval(text), True
    with suppress(ValueError, RecursionError):
        JSONDecoder().raw_decode(text)
        return None, True  # a whole value with more after it: someone pasted it into their message
    with suppress(ValueError):
        return from_json(text, allow_partial="trailing-strings"), False
    return None, True


def _plain(name: object) -> str:
    return _NOT_A_LETTER.sub("", str(name)).lower() if isinstance(name, str | int) else ""


def _by_plain_key(comment: Comment) -> Comment:
    return {_plain(key): value for key, value in comment.items()}


def _unwrapped(member: Comment) -> Comment:
    """GraphQL puts each comment under `node`."""
    return node if isinstance(node := member.get("node"), dict) else member


def _is_comment(member: Comment) -> bool:
    keys = _by_plain_key(member).keys()
    if keys >= {"name", "value"}:  # a form's answer
        return False
    is_described = any(
        flag_meanings(str(key)) or (names_a_kind(str(key)) and key not in ("type", "kind")) for key in member
    )
    has_text = bool(keys & {*_TEXT_KEYS})
    return _says_if_private(member) or (
        has_text and (is_described or bool(keys & _COMMENT_KEYS) or _is_private(member))
    )


def _says_if_private(comment: Comment) -> bool:
    return any(
        mark == "private" and as_flag(str(value)) is not None
        for key, value in comment.items()
        for mark, _ in flag_meanings(str(key))
    )


def _has_mark(mark: CommentMark, facts: Iterable[tuple[str, object]], other_kinds: Collection[str]) -> bool:
    """`other_kinds` are further keys whose value says what kind of comment it is."""
    return any(
        (mark, as_flag(str(value))) in flag_meanings(str(key))
        or ((names_a_kind(str(key)) or _plain(key) in other_kinds) and is_of_kind(mark, str(value)))
        for key, value in facts
        if isinstance(value, str | int)
    )


def _is_private(comment: Comment) -> bool:
    if isinstance(comment.get("visibility"), dict):  # Jira: only for a role or a group
        return True
    return _has_mark("private", [*comment.items(), *_leaves(comment.get("properties"))], ["channel"])


def _is_from_agent(comment: Comment) -> bool:
    about_author = [leaf for key, value in comment.items() if _plain(key) in _AUTHOR_KEYS for leaf in _leaves(value)]
    return _has_mark("agent", [*comment.items(), *about_author], _AUTHOR_KEYS)


def _text_of(comment: Comment) -> str:
    """Under none of the usual keys, it is the longest text."""
    by_key = _by_plain_key(comment)
    for key in _TEXT_KEYS:
        value = by_key.get(key)
        if isinstance(value, dict):  # Jira's rich text is a tree, with the words in its leaves
            value = " ".join(
                leaf for name, leaf in _leaves(value) if _plain(name) in _TEXT_KEYS and isinstance(leaf, str)
            )
        if value and isinstance(value, str):
            return value
    texts = [] if by_key.keys() & {*_TEXT_KEYS} else [value for value in comment.values() if isinstance(value, str)]
    return max(texts, key=len, default="")


def _time_of(comment: Comment) -> float | None:
    comment = _by_plain_key(comment)
    value = next((comment[key] for key in _TIME_KEYS if key in comment), None)
    try:
        return datetime.fromisoformat(value).timestamp() if isinstance(value, str) else float(str(value))
    except (ValueError, OverflowError):
        return None


def _leaves(value: object, key: str = "") -> Iterator[tuple[str, object]]:
    """Each plain value at any depth, with its key. Both parsers refuse more than about 200 levels."""
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            yield from _leaves(inner, str(inner_key))
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, key)
    else:
        yield key, value
