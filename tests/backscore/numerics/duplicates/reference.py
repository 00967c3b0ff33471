"""Exact Jaccard by brute force, and made-up texts of known similarity, for the tests and the benchmark."""

import random
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, triu
from sklearn.feature_extraction.text import CountVectorizer


def plain_words(text: str) -> list[str]:
    return text.lower().split()


def masked_words(text: str) -> list[str]:
    """Backscore's normalisation for English, written again with regular expressions so that it checks the product."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    return re.sub(r"(?:\w*\d\w* )+", "0 ", " ".join(words) + " ").split()


def shingles(words: Sequence[str]) -> set[str]:
    return {" ".join(words[start : start + 5]) for start in range(max(len(words) - 4, 1))}


def exact_pairs(texts: Sequence[str], words: Callable[[str], list[str]]) -> coo_array:
    sets = CountVectorizer(analyzer=lambda text: shingles(words(text))).fit_transform(texts)
    sizes, shared = np.diff(sets.indptr), triu(sets @ sets.T, 1).tocoo()
    similar = 5 * shared.data >= 4 * (sizes[shared.row] + sizes[shared.col] - shared.data)
    return coo_array((shared.data[similar], (shared.row[similar], shared.col[similar])), shape=shared.shape)


def count_pairs(*partitions: NDArray[np.int64]) -> int:
    """The pairs that share a group in every one of the partitions."""
    sizes = np.unique(np.stack(partitions), axis=1, return_counts=True)[1]
    return int((sizes * (sizes - 1) // 2).sum())


def name(chance: random.Random) -> str:
    return "".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=8))


def variants(count: int, length: int, slots: int, filler: Callable[[random.Random], str]) -> Iterator[str]:
    """Two variants share `length - 4 - 5 * slots` of their `length - 4` shingles."""
    chance = random.Random(0)
    words = [name(chance) for _ in range(length)]
    for _ in range(count):
        for slot in range(slots):
            words[10 + 10 * slot] = filler(chance)
        yield " ".join(words)
