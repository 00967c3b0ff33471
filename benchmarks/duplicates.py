"""Accuracy, CPU time and memory of near-duplicate grouping, without a database.

python -m benchmarks.duplicates [accuracy] [footers] [speed] [templates] [memory]
"""

import random
import resource
import sys
import time
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from backscore.demo.emails import FOOTER
from backscore.numerics.duplicates.grouping import group_texts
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

Groups = NDArray[np.int64]


@cache
def complaints() -> list[str]:
    return [row["text"] for row in rows()]  # type: ignore[no-untyped-call]


def datasketch_groups(texts: Sequence[str], *, batched: bool) -> Groups:
    from datasketch import MinHash, MinHashLSH  # type: ignore[import-untyped]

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


def footers() -> None:
    """Short tickets under one long footer should fall into as many groups as they do without it."""
    footer = " ".join([FOOTER, *random.Random(0).sample(sentences(), 6)])
    short = random.Random(1).sample([each for each in sentences() if len(each) < 100 and "\n" not in each], 1000)
    print(f"1,000 short tickets: {len(set(group_texts(short)))} groups")
    for title, gap in (("below a blank line", "\n\n"), ("on the same line", " ")):
        print(f"  with a footer {title}: {len(set(group_texts([each + gap + footer for each in short])))} groups")


def timed(title: str, texts: Sequence[str]) -> float:
    start = time.process_time()
    groups = group_texts(texts)
    seconds = time.process_time() - start
    print(f"{title}: {seconds:.1f} s, {len(np.unique(groups))} groups")
    return seconds


def speed() -> None:
    texts = [ticket(key) for key in range(1, TICKETS + 1)]
    ours = timed(f"{TICKETS} tickets of {np.mean([len(text.split()) for text in texts]):.0f} words", texts)
    for batched in (False, True):
        start = time.process_time()
        datasketch_groups(texts[: TICKETS // 20], batched=batched)
        theirs = (time.process_time() - start) * 20
        call = "update_batch" if batched else "update"
        print(f"  datasketch, {call}, scaled up from a twentieth: {theirs:.0f} s, {theirs / ours:.0f} times as long")


def templates() -> None:
    timed("order numbers", list(variants(TICKETS, 50, 2, lambda chance: f"#{chance.randrange(10**9)}")))
    for length, slots in ((50, 1), (48, 1), (140, 3), (138, 3)):
        jaccard = (length - 4 - 5 * slots) / (length - 4 + 5 * slots)
        timed(f"{length} words, {slots} names, Jaccard {jaccard:.3f}", list(variants(TICKETS, length, slots, name)))


def memory() -> None:
    """Run this part alone: the peak is the whole process's."""
    timed(f"{10 * TICKETS} tickets", [ticket(key) for key in range(1, 10 * TICKETS + 1)])
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"  peak {peak / 1e6:.0f} MB, with the texts")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (accuracy, footers, speed, templates, memory)}
    for chosen in sys.argv[1:] or ("accuracy", "footers", "speed", "templates"):
        parts[chosen]()
