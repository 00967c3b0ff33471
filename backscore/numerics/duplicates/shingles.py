"""The five-word shingles of texts, which are what Jaccard similarity is measured on."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from backscore.numerics.duplicates.words import Words, hash_words, scramble

SHINGLE_WORDS = 5
SHORTEST_FOOTER = 15  # words

Hashes = NDArray[np.uint32]
Indices = NDArray[np.int64]

_AT_ONCE = 100_000  # characters or shingles, so that the working arrays stay in the processor's cache
_BASE = np.uint64(0xD6E8FEB86659FD93)
_HALF = np.uint64(32)


@dataclass(frozen=True)
class ShingleSets:
    """The sets of several texts, each a sorted stretch of `hashes`. None is empty."""

    hashes: Hashes
    starts: Indices
    sizes: Indices

    @classmethod
    def of(cls, texts: Iterable[str], footers: NDArray[np.uint64] | None = None) -> Self:
        """A text of under five words is a single shingle. Words that the shingles `footers` cover are left out."""
        batches = [_sets(batch, footers) for batch in _batches(texts)]
        hashes, sizes = (np.concatenate(each) for each in zip(*batches, strict=True))
        return cls(hashes, np.cumsum(sizes) - sizes, sizes)

    def distinct(self) -> tuple[Self, Indices]:
        """Each set once, the smallest first; and the place of each of ours among those."""
        digests = [np.add.reduceat(scramble(hashes.astype(np.uint64)), starts) for hashes, starts in self.packed()]
        _, firsts, place = np.unique(np.concatenate(digests), return_index=True, return_inverse=True)
        by_size = np.argsort(self.sizes[firsts], kind="stable")
        kept = firsts[by_size]
        return replace(self, starts=self.starts[kept], sizes=self.sizes[kept]), np.argsort(by_size)[place]

    def packed(self) -> Iterator[tuple[Hashes, Indices]]:
        """A few sets at a time, end to end, with the place where each starts."""
        for part in parts(self.sizes):
            sizes = self.sizes[part]
            yield self._hashes_of(part), np.cumsum(sizes) - sizes

    def count_shared(self, first: Indices, second: Indices) -> Indices:
        """How many shingles each set of `first` has in common with its counterpart in `second`."""
        # Each hash goes under the number of its pair, so that one sort brings the shared ones side by side.
        pairs = np.arange(len(first), dtype=np.uint64) << _HALF
        tagged = [np.repeat(pairs, self.sizes[side]) | self._hashes_of(side) for side in (first, second)]
        both = np.sort(np.concatenate(tagged), kind="stable")
        return np.bincount((both[1:][both[1:] == both[:-1]] >> _HALF).astype(np.int64), minlength=len(first))

    def _hashes_of(self, which: Indices) -> Hashes:
        sizes = self.sizes[which]
        return self.hashes.take(
            np.arange(sizes.sum()) + np.repeat(self.starts[which] - np.cumsum(sizes) + sizes, sizes)
        )


def parts(sizes: Indices) -> list[Indices]:
    """Runs of positions whose sizes add up to a bounded number of shingles."""
    return np.split(np.arange(len(sizes)), np.flatnonzero(starts_run(np.cumsum(sizes) // _AT_ONCE))[1:])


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
        if characters >= _AT_ONCE:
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
