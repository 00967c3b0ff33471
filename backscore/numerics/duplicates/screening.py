"""Finds similar pairs from memos alone: joins those that surely are, and lists those that only the texts can settle."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from backscore.numerics.duplicates.memos import BANDS, PARITY_BITS, Memos
from backscore.numerics.duplicates.similarity import parity_limits

Indices = NDArray[np.int64]

_SMALL_BUCKET = 16  # up to this size, every pair in a bucket is compared
_NEIGHBOURS = 3  # in a larger one, each member meets the first and so many just before itself
_PAIRS_AT_ONCE = 2048
_NO_DOUBT = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Screening:
    groups: Indices
    # The pairs in doubt, ordered by their later member, then with the most promising first.
    later: Indices
    earlier: Indices


def screen(memos: Memos, rows: Indices) -> Screening:
    """Screens the distinct sets at `rows`, which are ordered by size. Results refer to places in `rows`."""
    count = len(rows)
    sizes, parity = memos["size"][rows].astype(np.int64), memos["parity"][rows]
    bands = memos["bands"][rows].T
    surely, possibly = parity_limits(2 * int(sizes[-1]))
    doubt_shape = (count, PARITY_BITS + 1, count)  # one sortable number for a pair and its promise

    groups = np.arange(count)
    doubts = []
    for band in range(BANDS):
        best_doubt = np.full(count, _NO_DOUBT)
        sure = []
        for later, earlier in _bucket_pairs(bands[band]):
            apart = np.flatnonzero(groups[later] != groups[earlier])
            later, earlier = later[apart], earlier[apart]
            total = sizes[later] + sizes[earlier]
            bits = _count_differing_bits(parity, later, earlier)
            is_sure, slack = bits <= surely[total], possibly[total] - bits
            sure.append((later[is_sure], earlier[is_sure]))
            unsure = np.flatnonzero(~is_sure & (slack >= 0))
            doubt = np.ravel_multi_index((later[unsure], PARITY_BITS - slack[unsure], earlier[unsure]), doubt_shape)
            np.minimum.at(best_doubt, later[unsure], doubt)
        groups = join(groups, *np.concatenate(sure, axis=1))
        doubts.append(best_doubt[best_doubt != _NO_DOUBT])

    del parity, bands
    ordered = np.sort(np.concatenate(doubts))
    later, _, earlier = np.unravel_index(ordered[starts_run(ordered)], doubt_shape)
    return Screening(groups, later, earlier)


def join(groups: Indices, first: Indices, second: Indices) -> Indices:
    """The groups after linking each of `first` to its counterpart in `second`."""
    if not len(first):
        return groups
    links = coo_array((np.ones(len(first)), (groups[first], groups[second])), shape=(len(groups), len(groups)))
    merged: Indices = connected_components(links, directed=False)[1].astype(np.int64)
    return merged[groups]


def starts_run(values: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Marks each value that differs from the one before it."""
    starts = np.ones(len(values), np.bool_)
    starts[1:] = values[1:] != values[:-1]
    return starts


def _bucket_pairs(band: NDArray[np.uint32]) -> Iterator[tuple[Indices, Indices]]:
    """Pairs (later, earlier) that share this band, at most a fixed number for each member."""
    ordered = np.sort(band.astype(np.int64) << 31 | np.arange(len(band)))
    members = ordered & (1 << 31) - 1
    is_first = starts_run(ordered >> 31)
    bucket_starts = np.flatnonzero(is_first)
    places = np.flatnonzero(~is_first)
    bucket = places - np.arange(len(places)) - 1
    firsts = bucket_starts[bucket]
    # The first is the shortest. Among a template's variants it has the least of its own, so it is nearest to the rest.
    yield members[places], members[firsts]

    is_small = np.append(bucket_starts, len(band))[bucket + 1] - firsts <= _SMALL_BUCKET
    reach = np.minimum(places - firsts - 1, np.where(is_small, _SMALL_BUCKET, _NEIGHBOURS))
    for distance in range(1, int(reach.max(initial=0)) + 1):
        reaching = np.flatnonzero(reach >= distance)
        places, reach = places[reaching], reach[reaching]
        yield members[places], members[places - distance]


def _count_differing_bits(parity: NDArray[np.uint64], first: Indices, second: Indices) -> NDArray[np.int16]:
    bits = np.empty(len(first), np.int16)
    for start in range(0, len(first), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        differing = parity.take(first[part], axis=0) ^ parity.take(second[part], axis=0)
        bits[part] = np.einsum("ij->i", np.bitwise_count(differing).astype(np.int16))
    return bits
