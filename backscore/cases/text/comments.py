"""A ticket's list of comments, as help desks export it, and which of them is the customer's opening message."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from json import JSONDecoder

from pydantic_core import from_json

Comment = Mapping[str, object]

# Keys and values are compared in lower case and without punctuation, so `is_public` stands for `isPublic` too.
_TEXT_KEYS = ["plainbody", "bodytext", "body", "commentbody", "textbody", "htmlbody", "bodyhtml", "text", "content"]
_TEXT_KEYS += ["plaintext", "comment", "message", "value", "description", "html", "note"]  # the best first
_CREATION_KEYS = ["createdat", "created", "createddate", "createdtime", "syscreatedon", "commentedtime"]
_TIME_KEYS = [*_CREATION_KEYS, "timestamp", "date", "time"]
_PUBLIC_KEYS = {"public", "ispublic", "jsdpublic", "ispublished", "visibletocustomer", "customervisible"}
_PRIVATE_KEYS = {"private", "isprivate", "internal", "isinternal", "isnote", "privatenote", "internalnote", "hidden"}
_KIND_KEYS = {"type", "kind", "parttype", "messagetype", "commenttype", "element", "channel", "visibility"}
_PRIVATE_KIND = re.compile(r"internal|private|^(?:work|agent)?notes?(?:and|$)")
_AGENT_KEYS = {"fromagent", "isagent", "isstaff"}
_ROLE_KEYS = {"role", "type", "authortype", "authorrole", "sendertype", "author", "sender", "from", "direction"}
_AUTHOR_KEYS = {"author", "sender", "from", "user", "createdby", "commenter"}
_AGENT_ROLES = {"agent", "admin", "staff", "support", "bot", "system", "team", "out", "outgoing", "outbound"}
_COMMENT_KEYS = {"body", "authorid", "userid", "incoming", *_CREATION_KEYS, *_AUTHOR_KEYS, *_AGENT_KEYS}
_COMMENT_KEYS |= _PUBLIC_KEYS | _PRIVATE_KEYS | (_ROLE_KEYS | _KIND_KEYS) - {"type", "kind"}
_YES, _NO = {"true", "1", "yes"}, {"false", "0", "no"}

_LOOKS_LIKE_DATA = re.compile(r"""\s*+(?:\[\s*+)?\{\s*+["']|\s*+\[\s*+\]\s*+\Z""")
_NOT_A_LETTER = re.compile(r"[\W_]+")


def read_comments(text: str) -> list[Comment] | None:
    """The comments in a field that holds a list of them. None for any other text, other JSON included."""
    if not _LOOKS_LIKE_DATA.match(text):
        return None
    found, is_whole = _parse(text.strip())
    if found == []:
        return []
    is_one_comment = isinstance(found, dict) and _by_plain_key(found).keys() & (_PUBLIC_KEYS | _PRIVATE_KEYS)
    for listed in (found, *(found.values() if isinstance(found, dict) else ()), [found] if is_one_comment else None):
        comments = [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []
        if any(_is_comment(_by_plain_key(each)) for each in comments):
            # The last one of a list that was cut may have lost its mark of being private. The first one opens it.
            return list(comments if is_whole else comments[:-1] or comments)
    return None


def opening_message(comments: Sequence[Comment]) -> str:
    """The customer's first public comment, or else anyone's. Empty when all are private."""
    public = [each for each in map(_by_plain_key, comments) if not _is_private(each) and _text_of(each).strip()]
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


def _is_comment(comment: Comment) -> bool:
    return any(key in comment for key in _TEXT_KEYS) and (bool(comment.keys() & _COMMENT_KEYS) or _is_private(comment))


def _is_private(comment: Comment) -> bool:
    if isinstance(comment.get("visibility"), dict):  # Jira: only for a role or a group
        return True
    return any(
        (key in _PUBLIC_KEYS and _plain(value) in _NO)
        or (key in _PRIVATE_KEYS and _plain(value) in _YES)
        or (key in _KIND_KEYS and _PRIVATE_KIND.search(_plain(value)))
        for key, value in (*comment.items(), *_leaves(comment.get("properties")))
    )


def _is_from_agent(comment: Comment) -> bool:
    about_author = [leaf for key in _AUTHOR_KEYS for leaf in _leaves(comment.get(key))]
    return any(
        (key in _ROLE_KEYS and _plain(value) in _AGENT_ROLES)
        or (key in _AGENT_KEYS and _plain(value) in _YES)
        or (key == "incoming" and _plain(value) in _NO)
        for key, value in (*comment.items(), *about_author)
    )


def _text_of(comment: Comment) -> str:
    for key in _TEXT_KEYS:
        value = comment.get(key)
        if isinstance(value, dict):  # Jira's rich text is a tree, with the words in its leaves
            value = " ".join(leaf for name, leaf in _leaves(value) if name in _TEXT_KEYS and isinstance(leaf, str))
        if value and isinstance(value, str):
            return value
    return ""


def _time_of(comment: Comment) -> float | None:
    value = next((comment[key] for key in _TIME_KEYS if key in comment), None)
    try:
        return datetime.fromisoformat(value).timestamp() if isinstance(value, str) else float(str(value))
    except (ValueError, OverflowError):
        return None


def _leaves(value: object, key: str = "") -> Iterator[tuple[str, object]]:
    """Each plain value at any depth, with its key. Both parsers refuse more than about 200 levels."""
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            yield from _leaves(inner, _plain(inner_key))
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, key)
    else:
        yield key, value
