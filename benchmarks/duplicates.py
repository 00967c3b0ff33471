"""Accuracy, CPU time and memory of near-duplicate grouping, without a database.

python -m benchmarks.duplicates [accuracy] [speed] [templates] [memory]
"""

import random
import resource
import sys
import time
from collections.abc import Sequence
from functools import cache

import numpy as np
from datasketch import MinHash, MinHashLSH  # type: ignore[import-untyped]
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from backscore.numerics.duplicates.grouping import group_texts, regroup
from backscore.numerics.duplicates.memos import blank_memos
from tests.backscore.numerics.duplicates.reference import (
    count_pairs,
    exact_pairs,
    masked_words,
    name,
    plain_words,
    shingles,
    variants,
)
from tests.complaints import rows

TICKETS = 100_000
GROWN = 101_000

Groups = NDArray[np.int64]


@cache
def complaints() -> list[str]:
    return [row["text"] for row in rows()]  # type: ignore[no-untyped-call]


def datasketch_groups(texts: Sequence[str], *, batched: bool) -> Groups:
    index = MinHashLSH(threshold=0.8, num_perm=128)
    links = []
    for position, text in enumerate(texts):
        signature = MinHash(num_perm=128)
        encoded = [shingle.encode() for shingle in shingles(plain_words(text))]
        if batched:
            signature.update_batch(encoded)
        else:
            for shingle in encoded:
                signature.update(shingle)
        index.insert(position, signature)
        links += [(position, other) for other in index.query(signature)]
    groups: Groups = connected_components(coo_array((np.ones(len(links)), np.array(links).T)), directed=False)[1]
    return groups


def compare(title: str, pairs: coo_array, found: dict[str, Groups]) -> None:
    truth = connected_components(pairs, directed=False)[1]
    print(f"{title}: {len(truth)} texts, {pairs.nnz} similar pairs")
    for method, groups in {"exact": truth, **found}.items():
        recalled, grouped = np.count_nonzero(groups[pairs.row] == groups[pairs.col]), count_pairs(groups)
        print(
            f"  {method}: recall {recalled / pairs.nnz:.2%}, precision {count_pairs(groups, truth) / grouped:.2%},",
            f"{len(set(groups))} groups, in which {recalled / grouped:.1%} of pairs are similar without a chain",
        )


def accuracy() -> None:
    texts = sorted(set(complaints()))
    found = {"backscore": group_texts(texts), "datasketch": datasketch_groups(texts, batched=True)}
    compare("complaints, normalised words", exact_pairs(texts, masked_words), found)
    compare("complaints, plain words", exact_pairs(texts, plain_words), found)
    crowd = list(variants(2000, 100, 3, lambda chance: name(random.Random(chance.randrange(8000)))))
    compare(
        "one template, similar if a name recurs", exact_pairs(crowd, masked_words), {"backscore": group_texts(crowd)}
    )


@cache
def sentences() -> list[str]:
    return sorted({sentence for text in complaints() for sentence in text.split(". ") if 30 < len(sentence) < 300})


def ticket(key: int) -> str:
    """Six real sentences. One ticket in four is a copy of an earlier one with up to three words replaced."""
    chance = random.Random(key)
    if key < 2 or chance.random() >= 0.25:
        return ". ".join(chance.choices(sentences(), k=6))
    words = ticket(chance.randrange(1, key)).split()
    for _ in range(chance.randrange(4)):
        words[chance.randrange(len(words))] = name(chance)
    return " ".join(words)


def cold_then_warm(title: str, texts: Sequence[str]) -> float:
    """Groups the first `TICKETS` texts, then all of them with the memos. Returns the seconds of the first call."""
    memos = blank_memos(len(texts))
    read: list[int] = []

    def read_texts(keys: Sequence[int]) -> list[str]:
        read.extend(keys)
        return [texts[key] for key in keys]

    print(title)
    seconds = []
    for call, count in (("cold", TICKETS), ("warm", len(texts))):
        read.clear()
        start = time.process_time()
        grouping = regroup(np.arange(count), memos[:count], read_texts)
        seconds.append(time.process_time() - start)
        groups, changed = len(np.unique(grouping.groups)), grouping.changed
        print(f"  {call}: {seconds[-1]:.2f} s, {groups} groups, {len(read)} texts read, {len(changed)} memos to store")
    return seconds[0]


def speed() -> None:
    texts = [ticket(key) for key in range(1, GROWN + 1)]
    ours = cold_then_warm(f"{TICKETS} tickets of {np.mean([len(text.split()) for text in texts]):.0f} words", texts)
    for batched in (False, True):
        start = time.process_time()
        datasketch_groups(texts[: TICKETS // 20], batched=batched)
        theirs = (time.process_time() - start) * 20
        call = "update_batch" if batched else "update"
        print(f"  datasketch, {call}, scaled up from a twentieth: {theirs:.0f} s, {theirs / ours:.0f} times as long")


def templates() -> None:
    cold_then_warm("order numbers", list(variants(GROWN, 50, 2, lambda chance: f"#{chance.randrange(10**9)}")))
    for length, slots in ((50, 1), (48, 1), (140, 3), (138, 3)):
        jaccard = (length - 4 - 5 * slots) / (length - 4 + 5 * slots)
        cold_then_warm(
            f"{length} words, {slots} names, Jaccard {jaccard:.3f}", list(variants(GROWN, length, slots, name))
        )


def memory() -> None:
    """Run this part alone: the peak is the whole process's."""
    memos = blank_memos(10 * TICKETS)
    regroup(np.arange(len(memos)) + 1, memos, lambda keys: map(ticket, keys))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"{10 * TICKETS} tickets: peak {peak / 1e6:.0f} MB, {memos.nbytes / 1e6:.0f} MB of memos")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, speed, templates, memory)}
    for chosen in sys.argv[1:] or ("accuracy", "speed", "templates"):
        parts[chosen]()
