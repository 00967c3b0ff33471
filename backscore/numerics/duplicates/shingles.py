"""The set of five-word shingles of each text, which is what Jaccard similarity is measured on."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backscore.numerics.duplicates.words import hash_words, scramble

SHINGLE_WORDS = 5

_BATCH_CHARACTERS = 100_000  # keeps the working arrays in the processor's cache
_HASH_BITS = 52  # the rest of 64 bits numbers the batch's texts, so that one sort orders every set
_BATCH_TEXTS = 1 << (64 - _HASH_BITS)
_BASE = np.uint64(0xD6E8FEB86659FD93)


@dataclass(frozen=True)
class ShingleSets:
    """The sets of several texts, end to end. None is empty."""

    hashes: NDArray[np.uint64]
    sizes: NDArray[np.int64]

    @property
    def starts(self) -> NDArray[np.int64]:
        return np.cumsum(self.sizes) - self.sizes

    def __iter__(self) -> Iterator[NDArray[np.uint64]]:
        for start, size in zip(self.starts.tolist(), self.sizes.tolist(), strict=True):
            yield self.hashes[start : start + size]


def shingle(texts: Iterable[str]) -> Iterator[ShingleSets]:
    """Each text's set, in order, in batches. A text of under five words is a single shingle."""
    batch: list[str] = []
    characters = 0
    for text in texts:
        batch.append(text)
        characters += len(text) + 1
        if characters >= _BATCH_CHARACTERS or len(batch) == _BATCH_TEXTS:
            yield _shingle_batch(batch)
            batch, characters = [], 0
    if batch:
        yield _shingle_batch(batch)


def _shingle_batch(texts: Sequence[str]) -> ShingleSets:
    words = hash_words(texts)
    word_counts = np.bincount(words.text, minlength=len(texts))
    lengths = np.maximum(word_counts, SHINGLE_WORDS)
    text = np.repeat(np.arange(len(texts), dtype=np.uint64), lengths)
    padding = lengths - word_counts
    padded = np.zeros(len(text), np.uint64)
    padded[np.arange(len(words.text)) + (np.cumsum(padding) - padding)[words.text]] = words.hashes
    starts = np.cumsum(lengths) - lengths
    for wordless in np.flatnonzero(word_counts == 0).tolist():
        padded[starts[wordless]] = _hash_verbatim(texts[wordless])

    count = len(padded) - SHINGLE_WORDS + 1
    hashes = padded[:count]
    for offset in range(1, SHINGLE_WORDS):
        hashes = hashes * _BASE + padded[offset : offset + count]
    tagged = (text[:count] << np.uint64(_HASH_BITS)) | (scramble(hashes) >> np.uint64(64 - _HASH_BITS))
    tagged = np.sort(tagged[text[:count] == text[-count:]])
    tagged = tagged[np.append(True, tagged[1:] != tagged[:-1])]
    sizes = np.bincount((tagged >> np.uint64(_HASH_BITS)).astype(np.int64))
    return ShingleSets(tagged & np.uint64((1 << _HASH_BITS) - 1), sizes)


def _hash_verbatim(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.strip().encode("utf-8", "surrogatepass"), digest_size=8).digest())
