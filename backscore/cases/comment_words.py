"""How help desks say that a comment is a private note or an agent's, in a file's column and in a JSON key alike."""

import re
from functools import lru_cache
from typing import Literal

from backscore.cases.files.names import COMMENT_WORDS, Words
from backscore.core.names import name_key

CommentMark = Literal["private", "agent"]

# Spreadsheets save true and false in their own language.
_YES = frozenset(
    [
        "1",
        "1.0",
        "true",
        "t",
        "yes",
        "y",
        "wahr",
        "ja",
        "vrai",
        "oui",
        "verdadero",
        "verdadeiro",
        "vero",
        "sí",
        "si",
        "sim",
        "waar",
        "sant",
        "prawda",
        "tak",
        "истина",
        "да",
    ]
)
_NO = frozenset(
    [
        "0",
        "0.0",
        "false",
        "f",
        "no",
        "n",
        "falsch",
        "nein",
        "faux",
        "non",
        "falso",
        "não",
        "onwaar",
        "nee",
        "falskt",
        "nej",
        "fałsz",
        "nie",
        "ложь",
        "нет",
    ]
)

# For each kind of name: the mark, and the value of the flag that gives it.
_FLAGS: tuple[tuple[Words, tuple[CommentMark, bool]], ...] = (
    (Words("(is)?publi* visible öffentlich público openbaar"), ("private", False)),
    (
        Words("(is)?privat* privé privado prywatn* (is)?intern* wewnętrzn* confidential hidden (is)?note"),
        ("private", True),
    ),
    (Words("incoming inbound"), ("agent", False)),
    (Words("agent staff outgoing outbound"), ("agent", True)),
)
_NO_FLAG_WORDS = Words("id count has number international")
_KIND_WORDS = Words("type kind visibility role direction element")
# "Private" in `customer_type` or `ticket_type` says nothing of a comment.
_SUBJECT_MATTER_WORDS = Words("customer client account ticket issue product request category")
_KINDS: dict[CommentMark, re.Pattern[str]] = {
    "private": re.compile(
        r"(work|agent)?not(es?|iz|a)(and.*)?|.*(internal|private|nonpublic).*|(not[ae])?intern(a|e|enotiz)?|privat"
    ),
    "agent": re.compile(r"(support)?(agent|staff|team)|support|admin|operator|technician|bot|system|out(bound|going)?"),
}


def as_flag(cell: str) -> bool | None:
    """True or False for a cell that says so, else None."""
    word = cell.strip().lower()
    return word in _YES or (False if word in _NO else None)


@lru_cache(1024)
def flag_meanings(name: str) -> tuple[tuple[CommentMark, bool], ...]:
    """What a flag of this name would say: `is_public` gives ("private", False), as it marks a note when it is false."""
    return () if _NO_FLAG_WORDS.are_in(name) else tuple(meaning for words, meaning in _FLAGS if words.are_in(name))


def may_describe_a_comment(name: str) -> bool:
    return COMMENT_WORDS.are_in(name) or not _SUBJECT_MATTER_WORDS.are_in(name)


@lru_cache(1024)
def names_a_kind(name: str) -> bool:
    """True of `comment_type` and `author_role`."""
    return _KIND_WORDS.are_in(name) and may_describe_a_comment(name)


def is_of_kind(mark: CommentMark, value: str) -> bool:
    return bool(_KINDS[mark].fullmatch(name_key(value[:100])))
