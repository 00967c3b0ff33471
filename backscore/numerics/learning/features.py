"""Texts as TF-IDF rows over hashed words and word pairs. In Chinese and Japanese, a character counts as a word.

Stored weights hold these hashes, so they must stay as they are.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from backscore.numerics.duplicates.words import hash_words, scramble

MOST_CHARACTERS = 4000
_PAIR_WEIGHT = 0.5
_ATTRIBUTE_WEIGHT = 0.5
_BATCH_TEXTS = 256
_COUNTED_TEXTS = 20_000  # enough to tell which terms are common

# What is known of each case, by column: the text first, then each attribute.
Columns = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Vocabulary:
    """The terms of one column that the classifier knows, as sorted hashes, and how rare each is."""

    terms: NDArray[np.uint32]
    rarity: NDArray[np.float32]  # inverse document frequency; the extra last entry is that of an unknown term

    @classmethod
    def of(cls, texts: Sequence[str], most_terms: int) -> Self:
        counted = texts[:: -(-len(texts) // _COUNTED_TEXTS)]
        found = np.concatenate([_count_terms(batch)[1] for batch in _batches(counted)])
        terms, frequency = np.unique(found, return_counts=True)
        kept = np.sort(np.argsort(-frequency, kind="stable")[:most_terms])
        rarity = 1 + np.log((1 + len(counted)) / (1 + np.append(frequency[kept], 1)))
        return cls(terms[kept], rarity.astype(np.float32))

    def rows(self, texts: Sequence[str], terms_per_text: int) -> csr_array:
        text, term, count = _count_terms(texts)
        column = np.searchsorted(self.terms, term)
        known = self.terms.take(column, mode="clip") == term
        value = (1 + np.log(count)) * self.rarity[np.where(known, column, -1)] * np.where(term & 1, _PAIR_WEIGHT, 1)
        # Unknown terms count toward the length, as a training text's own rare words did toward its length.
        value /= np.sqrt(np.bincount(text, value**2))[text]
        kept = np.flatnonzero(known)
        kept = kept[_largest(text[kept], value[kept], terms_per_text)]
        starts = np.searchsorted(text[kept], np.arange(len(texts) + 1))
        return csr_array(
            (value[kept].astype(np.float32), column[kept].astype(np.int32), starts.astype(np.int32)),
            shape=(len(texts), len(self.terms)),
        )


def feature_rows(vocabularies: Sequence[Vocabulary], columns: Columns, terms_per_text: int) -> csr_array:
    """A row for each case. Each column is scaled alone, so a long text cannot drown an attribute. The last is 1."""
    blocks = []
    for text, *attributes in zip(*map(_batches, columns), strict=True):
        parts = [vocabularies[0].rows(text, terms_per_text)]
        for vocabulary, values in zip(vocabularies[1:], attributes, strict=True):
            parts.append(vocabulary.rows(values, terms_per_text) * _ATTRIBUTE_WEIGHT)
        blocks.append(hstack([*parts, csr_array(np.ones((len(text), 1), np.float32))], format="csr"))
    return vstack(blocks, format="csr")


def _batches(texts: Sequence[str]) -> Iterator[Sequence[str]]:
    return (texts[start : start + _BATCH_TEXTS] for start in range(0, len(texts), _BATCH_TEXTS))


def _count_terms(texts: Sequence[str]) -> tuple[NDArray[np.int64], NDArray[np.uint32], NDArray[np.int64]]:
    """Each distinct term of each text, as the text's position, the term's hash and its count. A pair's hash is odd."""
    texts = [text[:MOST_CHARACTERS] for text in texts]
    words = hash_words(texts)
    adjacent = words.text[1:] == words.text[:-1]
    pairs = scramble(words.hashes[:-1] * np.uint64(3) + words.hashes[1:])[adjacent]
    # To `hash_words` all numbers are one word. The value as a whole tells "tier 1" from "tier 2".
    wholes = np.array([zlib.crc32(text.encode("utf-8", "surrogatepass")) for text in texts], np.uint64)
    hashes = np.concatenate([words.hashes << 1, wholes << 1, pairs << 1 | 1]) & 0xFFFFFFFF
    positions = np.concatenate([words.text, np.arange(len(texts)), words.text[1:][adjacent]])
    tagged, counts = np.unique(positions << 32 | hashes.astype(np.int64), return_counts=True)
    return tagged >> 32, tagged.astype(np.uint32), counts


def _largest(text: NDArray[np.int64], value: NDArray[np.float64], most: int) -> NDArray[np.int64]:
    """The positions of each text's `most` largest values, in order. The values lie between 0 and 1."""
    sizes = np.bincount(text)
    if sizes.max(initial=0) <= most:
        return np.arange(len(text))
    rank = np.arange(len(text)) - (np.cumsum(sizes) - sizes)[text]
    return np.sort(np.argsort(2 * text - value, kind="stable")[rank < most])
