"""Finds footers: long passages that many texts share below messages that are each their own.

A form letter is shared too, but all that differs between its copies is a name or a few words within it.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backscore.numerics.duplicates.minhash import Signatures, buckets
from backscore.numerics.duplicates.shingles import SHORTEST_FOOTER, Indices, ShingleSets, covered, shingles_in_order
from backscore.numerics.duplicates.words import hash_words

_TEXTS_SEARCHED = 20_000
_FEWEST_TEXTS = 6  # among those, that have a footer
_TEXTS_EXAMINED = 24  # of a family
_LEAST_SIMILARITY = 0.4  # below this, what is shared is too little to make duplicates of different texts
_NEARLY_ALL = 0.85
_LONGEST_NAME = 3  # words
_PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*+\n|(?<=[.!?\u3002])\r?\n|\n[-_=*]{2,}+ ?\r?\n")


@dataclass(frozen=True)
class _Text:
    words: NDArray[np.uint64]
    paragraph: Indices  # of each word
    paragraphs: list[str]


def find_footers(texts: Sequence[str]) -> NDArray[np.uint64] | None:
    """The sorted shingles of these texts' footers, or None if they have none."""
    texts = _spread(texts, _TEXTS_SEARCHED)
    sets, place = ShingleSets.of(texts).distinct()
    texts = [texts[each] for each in np.unique(place, return_index=True)[1]]
    found = np.empty(0, np.uint64)
    examined = np.zeros(len(texts), np.bool_)
    # The largest first. A few texts under a known footer may also share the word before it, which is no part of it.
    for family in sorted(_families(Signatures.of(sets)), key=len, reverse=True):
        if examined[family].mean() < 0.5:
            examined[family] = True
            footer = _footer([_read(text) for text in _spread([texts[each] for each in family], _TEXTS_EXAMINED)])
            if len(footer) and np.isin(footer, found, invert=True).sum() >= SHORTEST_FOOTER:
                found = np.union1d(found, footer)
    return found if len(found) else None


def _spread(texts: Sequence[str], most: int) -> Sequence[str]:
    return texts[:: math.ceil(len(texts) / most)]


def _families(signatures: Signatures) -> Iterator[Indices]:
    """Texts that have much in common. Most of those under one footer have their least shingle in it."""
    for minima in signatures.first_minima.T:
        members, starts = buckets(minima)
        sizes = np.diff(starts, append=len(members))
        is_close = signatures.similarity(members, np.repeat(members[starts], sizes)) >= _LEAST_SIMILARITY
        for bucket in np.flatnonzero(np.add.reduceat(is_close, starts, dtype=np.int64) >= _FEWEST_TEXTS):
            part = slice(starts[bucket], starts[bucket] + sizes[bucket])
            yield members[part][is_close[part]]


def _read(text: str) -> _Text:
    paragraphs = _PARAGRAPH_BREAK.split(text)
    words = hash_words(paragraphs)
    return _Text(words.hashes, words.text, paragraphs)


def _footer(family: Sequence[_Text]) -> NDArray[np.uint64]:
    """If the family has a footer, all the shingles that its texts share, those of a banner included."""
    nearly_all = _NEARLY_ALL * len(family)
    shingles, counts = _count_texts([shingles_in_order(text.words) for text in family])
    shared, recurring = shingles[counts >= nearly_all], shingles[counts > 1]
    if len(shared) < SHORTEST_FOOTER:
        return shared[:0]
    own = [~covered(text.words, shared) for text in family]
    if sum(map(_is_set_off, family, own)) >= nearly_all:
        return shared
    words, counts = _count_texts([text.words[is_own] for text, is_own in zip(family, own, strict=True)])
    usual = words[counts >= nearly_all]
    messages = sum(_has_message(text, is_own, usual, recurring) for text, is_own in zip(family, own, strict=True))
    return shared if 2 * messages > len(family) else shared[:0]


def _count_texts(texts: Sequence[NDArray[np.uint64]]) -> tuple[NDArray[np.uint64], Indices]:
    """Each value, and the number of texts that have it."""
    return np.unique(np.concatenate([np.unique(text) for text in texts]), return_counts=True)


def _is_set_off(text: _Text, is_own: NDArray[np.bool_]) -> bool:
    """Whether a paragraph's end parts all of a text's own words from a larger shared half. "Dear Jo," is no message."""
    if not is_own.any():
        return False
    last = text.paragraph[is_own][-1]
    return bool((text.paragraph > last).mean() >= 0.5) and not text.paragraphs[last].rstrip().endswith((",", ":"))


def _has_message(
    text: _Text, is_own: NDArray[np.bool_], usual: NDArray[np.uint64], recurring: NDArray[np.uint64]
) -> bool:
    """Whether a text's longest run of own words lies in its first half, and is more than a name among usual words.

    Where much of the wording up to there recurs in other texts, it is the opening of a form letter that people edit.
    """
    runs = np.flatnonzero(np.diff(is_own, prepend=False, append=False)).reshape(-1, 2).tolist()
    start, end = max(runs, key=lambda run: run[1] - run[0], default=(0, 0))
    return bool(
        2 * end <= len(is_own)
        and np.isin(text.words[start:end], usual, invert=True).sum() > _LONGEST_NAME
        and covered(text.words[:end], recurring).sum() < SHORTEST_FOOTER
    )
