"""Cuts texts into hashed words, many texts at a time, without making a Python object for each word."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

_GAP, _STANDS_ALONE, _LETTER, _DIGIT = range(4)
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "THAI", "LAO", "KHMER", "MYANMAR")
_NUMBER = np.uint64(1)
_BASE = 0x9E3779B97F4A7C15
_POWERS_STEP = 1 << 16


@dataclass(frozen=True)
class Words:
    hashes: NDArray[np.uint64]
    text: NDArray[np.int64]  # for each word, the position of its text; nondecreasing


def hash_words(texts: Sequence[str]) -> Words:
    """The words of each text, in order, ignoring case, width and punctuation.

    A run of words that hold digits (an order number, a date, an amount) is one word, the same for all such runs.
    In scripts without spaces each character is a word, and so is an emoji.
    """
    folded = [unicodedata.normalize("NFKC", text).casefold() for text in texts]
    codes = np.frombuffer(" ".join(["", *folded, ""]).encode("utf-32-le", "surrogatepass"), "<u4")
    kinds = _kinds(codes)
    joins = kinds >= _LETTER
    starts = np.flatnonzero((kinds[1:] != _GAP) & ~(joins[1:] & joins[:-1])) + 1
    text_ends = np.cumsum([len(text) + 1 for text in folded], dtype=np.int64)
    text = np.repeat(np.arange(len(texts)), np.diff(np.searchsorted(starts, text_ends), prepend=0))

    hashes = _hash_from(starts, codes * (kinds != _GAP))
    is_number = np.zeros(len(starts), np.bool_)
    is_number[np.searchsorted(starts, np.flatnonzero(kinds == _DIGIT), side="right") - 1] = True
    hashes[is_number] = _NUMBER
    kept = np.ones(len(starts), np.bool_)
    kept[1:] = ~(is_number[1:] & is_number[:-1] & (text[1:] == text[:-1]))
    return Words(scramble(hashes[kept]), text[kept])


def scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """SplitMix64's finaliser: every bit of the result depends on every bit of the value."""
    values = (values ^ (values >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    values = (values ^ (values >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return values ^ (values >> np.uint64(31))


def _hash_from(starts: NDArray[np.int64], codes: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """A polynomial hash of the codes from each start to the next. Trailing zeros do not change it."""
    # Weighting by place in the whole batch takes one pass; the inverse then moves each word back to place 0.
    length = -(-len(codes) // _POWERS_STEP) * _POWERS_STEP
    weighted = _powers(_BASE, length)[: len(codes)] * codes
    hashes: NDArray[np.uint64] = np.add.reduceat(weighted, starts) * _powers(pow(_BASE, -1, 1 << 64), length)[starts]
    return hashes


@lru_cache(maxsize=4)
def _powers(base: int, length: int) -> NDArray[np.uint64]:
    return np.cumprod(np.full(length, base, np.uint64), dtype=np.uint64)


def _kinds(codes: NDArray[np.uint32]) -> NDArray[np.uint8]:
    # Classifying all of Unicode would take longer than a warm refit, so only the characters at hand are looked up.
    present = [*range(128), *np.unique(codes[codes >= 128]).tolist()]
    table = np.zeros(present[-1] + 1, np.uint8)
    table[present] = [_kind(code) for code in present]
    return table.take(codes)


@cache
def _kind(code: int) -> int:
    category = unicodedata.category(chr(code))
    if category == "Nd":
        return _DIGIT
    if category == "So":
        return _STANDS_ALONE
    if category[0] not in "LMN":
        return _GAP
    return _STANDS_ALONE if unicodedata.name(chr(code), "").startswith(_UNSPACED_SCRIPTS) else _LETTER
