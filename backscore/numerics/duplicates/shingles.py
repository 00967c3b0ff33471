"""The five-word shingles of texts, which are what Jaccard similarity is measured on."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from backscore.numerics.duplicates.words import Words, hash_words, scramble

SHINGLE_WORDS = 5
SHORTEST_FOOTER = 15  # words

Hashes = NDArray[np.uint32]
Indices = NDArray[np.int64]

_BATCH_CHARACTERS = 100_000  # keeps the working arrays in the processor's cache
_BASE = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)


@dataclass(frozen=True)
class ShingleSets:
    """The sets of several texts, end to end. None is empty."""

    hashes: Hashes
    sizes: Indices

    @classmethod
    def of(cls, texts: Iterable[str], footers: NDArray[np.uint64] | None = None) -> Self:
        """A text of under five words is a single shingle. Words that the shingles `footers` cover are left out."""
        batches = [_sets(batch, footers) for batch in _batches(texts)]
        return cls(np.concatenate([each[0] for each in batches]), np.concatenate([each[1] for each in batches]))

    @cached_property
    def starts(self) -> Indices:
        return np.cumsum(self.sizes) - self.sizes

    def tagged(self, which: Indices) -> NDArray[np.uint64]:
        """The hashes of these sets, each under its set's position in `which`, so that one sort orders them by set."""
        sizes = self.sizes[which]
        places = np.arange(sizes.sum()) + np.repeat(self.starts[which] - (np.cumsum(sizes) - sizes), sizes)
        return np.repeat(np.arange(len(which), dtype=np.uint64) << _HALF, sizes) | self.hashes[places]

    def count_shared(self, first: Indices, second: Indices) -> Indices:
        """How many shingles each set of `first` has in common with its counterpart in `second`."""
        both = np.sort(np.concatenate((self.tagged(first), self.tagged(second))), kind="stable")
        return np.bincount((both[1:][both[1:] == both[:-1]] >> _HALF).astype(np.int64), minlength=len(first))


def shingles_in_order(words: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """The hash of each run of five words."""
    count = max(len(words) - SHINGLE_WORDS + 1, 0)
    hashes = words[:count]
    for offset in range(1, SHINGLE_WORDS):
        hashes = hashes * _BASE + words[offset : offset + count]
    return scramble(hashes)


def covered(words: NDArray[np.uint64], shingles: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Marks the words that lie in any of these shingles, which are sorted."""
    present = shingles_in_order(words if len(shingles) else words[:0])
    is_among = shingles.take(np.searchsorted(shingles, present), mode="clip") == present
    marks = np.zeros(len(words), np.bool_)
    for offset in range(SHINGLE_WORDS):
        marks[offset : offset + len(is_among)] |= is_among
    return marks


def starts_run(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Marks each value that differs from the one before it."""
    starts = np.ones(len(values), np.bool_)
    starts[1:] = values[1:] != values[:-1]
    return starts


def _batches(texts: Iterable[str]) -> Iterator[list[str]]:
    batch: list[str] = []
    characters = 0
    for text in texts:
        batch.append(text)
        characters += len(text) + 1
        if characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _without(words: Words, footers: NDArray[np.uint64]) -> Words:
    """A text that merely shares a phrase with a footer keeps it, and so does one that is nothing but the footer."""
    in_footer = covered(words.hashes, footers)
    run = np.cumsum(starts_run(2 * words.text + in_footer))
    length = np.bincount(run)[run]
    kept = ~in_footer | (length < SHORTEST_FOOTER) | (length == np.bincount(words.text)[words.text])
    return Words(words.hashes[kept], words.text[kept])


def _sets(texts: Sequence[str], footers: NDArray[np.uint64] | None) -> tuple[Hashes, Indices]:
    words = hash_words(texts) if footers is None else _without(hash_words(texts), footers)
    word_counts = np.bincount(words.text, minlength=len(texts))
    lengths = np.maximum(word_counts, SHINGLE_WORDS)
    text = np.repeat(np.arange(len(texts), dtype=np.uint64), lengths)
    padding = lengths - word_counts
    padded = np.zeros(len(text), np.uint64)
    padded[np.arange(len(words.text)) + (np.cumsum(padding) - padding)[words.text]] = words.hashes
    starts = np.cumsum(lengths) - lengths
    for wordless in np.flatnonzero(word_counts == 0).tolist():
        padded[starts[wordless]] = _hash_verbatim(texts[wordless])

    hashes = shingles_in_order(padded)
    count = len(hashes)
    tagged = np.sort((text[:count] << _HALF | hashes >> _HALF)[text[:count] == text[-count:]])
    tagged = tagged[starts_run(tagged)]
    return tagged.astype(np.uint32), np.bincount((tagged >> _HALF).astype(np.int64))


def _hash_verbatim(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.strip().encode("utf-8", "surrogatepass"), digest_size=8).digest())
