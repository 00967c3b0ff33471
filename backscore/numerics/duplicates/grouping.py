"""Groups texts whose five-word shingles reach Jaccard 0.8, reading as few of them as it can."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from backscore.numerics.duplicates.memos import VERDICTS, VERSION, Memos, blank_memos, summarise
from backscore.numerics.duplicates.screening import Indices, Screening, join, screen, starts_run
from backscore.numerics.duplicates.shingles import ShingleSets, shingle
from backscore.numerics.duplicates.similarity import allowed_difference, difference

ReadTexts = Callable[[Sequence[int]], Iterable[str]]

_KEYS_PER_READ = 2000
_SHINGLES_IN_MEMORY = 2_000_000
_PAIR_OVERHEAD = 100  # the memory that a pair takes besides its shingles, counted in shingles
_OUTCOME = np.uint64(1)


@dataclass(frozen=True)
class Grouping:
    groups: NDArray[np.int64]  # aligned with the keys, and equal for the members of one group
    changed: Indices  # the memos to store


def regroup(keys: NDArray[np.int64], memos: Memos, read_texts: ReadTexts) -> Grouping:
    """Groups immutable texts, given each one's key and its stored memo or a blank. Brings `memos` up to date.

    Memos only save work: the groups depend on nothing but the set of texts. `read_texts` returns the texts of the given
    keys in their order. It is called from another thread, one call at a time.
    """
    if not len(keys):
        return Grouping(np.empty(0, np.int64), np.empty(0, np.int64))
    is_changed = memos["version"] != VERSION
    unknown = np.flatnonzero(is_changed)
    for sets in _read_sets(keys[unknown], read_texts):
        memos[unknown[: len(sets.sizes)]] = summarise(sets)
        unknown = unknown[len(sets.sizes) :]

    rows, place = _distinct_sets(keys, memos)
    groups, compared = _settle_doubts(screen(memos, rows), rows, keys, memos, read_texts)
    is_changed[compared] = True
    return Grouping(groups[place], np.flatnonzero(is_changed))


def group_texts(texts: Sequence[str]) -> NDArray[np.int64]:
    """The group of each text, when there is nowhere to keep memos."""
    return regroup(np.arange(len(texts)), blank_memos(len(texts)), lambda keys: [texts[key] for key in keys]).groups


def _read_sets(keys: NDArray[np.int64], read_texts: ReadTexts) -> Iterator[ShingleSets]:
    """Reads one step ahead, so that the database works while we do."""

    def read(start: int) -> list[str]:
        asked = keys[start : start + _KEYS_PER_READ].tolist()
        texts = list(read_texts(asked)) if asked else []
        if len(texts) != len(asked):
            raise ValueError(f"Asked for {len(asked)} texts to group but got {len(texts)}. Was a case just erased?")
        return texts

    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(read, 0)
        for start in range(0, len(keys), _KEYS_PER_READ):
            texts, coming = coming.result(), reader.submit(read, start + _KEYS_PER_READ)
            yield from shingle(texts)


def _distinct_sets(keys: NDArray[np.int64], memos: Memos) -> tuple[Indices, Indices]:
    """One row for each distinct set, ordered by size and digest; and each case's place among those rows.

    Every later choice follows this order, which is why input order and keys cannot change the groups.
    """
    order = np.argsort(memos["digest"])
    is_new = starts_run(memos["digest"][order])
    distinct = np.cumsum(is_new) - 1
    # The lowest key stands for its set, so that the same memo holds the set's verdicts from one call to the next.
    is_lowest = keys[order] == np.minimum.reduceat(keys[order], np.flatnonzero(is_new))[distinct]
    rows = np.empty(distinct[-1] + 1, np.int64)
    rows[distinct[is_lowest]] = order[is_lowest]
    by_size = np.argsort(memos["size"][rows], kind="stable")
    place = np.empty(len(keys), np.int64)
    place[order] = np.argsort(by_size)[distinct]
    return rows[by_size], place


def _settle_doubts(
    screening: Screening, rows: Indices, keys: NDArray[np.int64], memos: Memos, read_texts: ReadTexts
) -> tuple[Indices, Indices]:
    """The final groups, and the rows whose memos gained a verdict.

    In each of a few rounds a text tries its most promising pair that would still join two groups. A remembered
    verdict uses up its round as a new one does, or the groups would depend on earlier calls.
    """
    groups, later, earlier = screening.groups, screening.later, screening.earlier
    remembered = memos["verdicts"].copy()
    compared = []
    is_open = np.ones(len(later), np.bool_)
    for turn in range(VERDICTS):
        is_open &= groups[later] != groups[earlier]
        later, earlier = later[is_open], earlier[is_open]
        tried = np.flatnonzero(starts_run(later))
        tried = tried[np.unique(groups[later[tried]] * len(groups) + groups[earlier[tried]], return_index=True)[1]]
        holders, others = rows[later[tried]], rows[earlier[tried]]

        accepting = memos["digest"][others] | _OUTCOME
        similar = (remembered[holders] == accepting[:, None]).any(axis=1)
        new = ~similar & (remembered[holders] != (accepting ^ _OUTCOME)[:, None]).all(axis=1)
        similar[new] = _compare_exactly(holders[new], others[new], keys, memos, read_texts)
        memos["verdicts"][holders, turn] = np.where(similar, accepting, accepting ^ _OUTCOME)
        compared.append(holders[new])

        groups = join(groups, later[tried[similar]], earlier[tried[similar]])
        is_open = np.ones(len(later), np.bool_)
        is_open[tried] = False
    return groups, np.concatenate(compared)


def _compare_exactly(
    first: Indices, second: Indices, keys: NDArray[np.int64], memos: Memos, read_texts: ReadTexts
) -> NDArray[np.bool_]:
    totals = memos["size"][first].astype(np.int64) + memos["size"][second]
    differences = np.empty(len(first), np.int64)
    # Many pairs share their second member; side by side, they need it read once.
    order = np.argsort(second)
    block = np.cumsum(totals[order] + _PAIR_OVERHEAD) // _SHINGLES_IN_MEMORY
    for pairs in np.split(order, np.flatnonzero(starts_run(block)))[1:]:
        needed, places = np.unique(keys[np.stack((first[pairs], second[pairs]))], return_inverse=True)
        sets = [hashes for batch in _read_sets(needed, read_texts) for hashes in batch]
        differences[pairs] = [difference(sets[one], sets[other]) for one, other in places.reshape(2, -1).T.tolist()]
    return differences <= allowed_difference(totals)
