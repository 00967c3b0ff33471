"""MinHash signatures, which point out the few pairs of sets that are worth comparing exactly."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from backscore.numerics.duplicates.shingles import Hashes, Indices, ShingleSets, starts_run
from backscore.numerics.duplicates.words import scramble

PERMUTATIONS = 128
BANDS = 22  # of five or six rows: a pair at Jaccard 0.8 shares one with probability 0.999

_SMALL_BUCKET = 16  # up to this size, every pair in a bucket is a candidate
_NEIGHBOURS = 2  # in a larger one, each member meets the first and so many just before itself
_AT_ONCE = 1024  # sets or pairs, so that the working arrays stay in the processor's cache
_MULTIPLIERS = scramble(np.arange(1, PERMUTATIONS + 1, dtype=np.uint64)).astype(np.uint32) | np.uint32(1)
_BAND_STARTS = np.arange(BANDS) * PERMUTATIONS // BANDS


@dataclass(frozen=True)
class Signatures:
    minima: Hashes  # a row for each set: its least hash under each permutation

    @classmethod
    def of(cls, sets: ShingleSets) -> Self:
        minima = np.empty((len(sets.sizes), PERMUTATIONS), np.uint32)
        for first in range(0, len(minima), _AT_ONCE):
            part = slice(first, first + _AT_ONCE)
            starts = sets.starts[part]
            hashes = sets.hashes[starts[0] : starts[-1] + sets.sizes[part][-1]]
            # The hashes are already uniform, so an odd multiplier is enough to permute them.
            minima[part].T[:] = [np.minimum.reduceat(hashes * each, starts - starts[0]) for each in _MULTIPLIERS]
        return cls(minima)

    def similarity(self, first: Indices, second: Indices) -> NDArray[np.float64]:
        """Estimates each pair's Jaccard similarity, with a standard error of 0.035 at 0.8."""
        agreeing = np.empty(len(first))
        for start in range(0, len(first), _AT_ONCE):
            part = slice(start, start + _AT_ONCE)
            agreeing[part] = (self.minima[first[part]] == self.minima[second[part]]).sum(axis=1, dtype=np.uint8)
        return agreeing / PERMUTATIONS

    def candidates(self) -> tuple[Indices, Indices]:
        """Pairs (later, earlier) that share a band, at most a fixed number for each set."""
        count = len(self.minima)
        bands = np.add.reduceat(self.minima, _BAND_STARTS, axis=1, dtype=np.uint32).T
        pairs = np.sort(np.concatenate([later * count + earlier for band in bands for later, earlier in _pairs(band)]))
        return np.divmod(pairs[starts_run(pairs)], count)


def buckets(values: Hashes) -> tuple[Indices, Indices]:
    """The positions in order of their value, and where in that order each new value starts."""
    members = np.argsort(values, kind="stable")
    return members, np.flatnonzero(starts_run(values[members]))


def _pairs(band: Hashes) -> Iterator[tuple[Indices, Indices]]:
    members, starts = buckets(band)
    sizes = np.diff(starts, append=len(band))
    firsts = np.repeat(starts, sizes)
    rank = np.arange(len(band)) - firsts
    # The first is the shortest. Among a template's variants it has the least of its own, so it is nearest to the rest.
    yield members[rank > 0], members[firsts[rank > 0]]
    reach = np.minimum(rank - 1, np.repeat(np.where(sizes <= _SMALL_BUCKET, _SMALL_BUCKET, _NEIGHBOURS), sizes))
    for distance in range(1, int(reach.max()) + 1):
        places = np.flatnonzero(reach >= distance)
        yield members[places], members[places - distance]
