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
_WHOLE_MINIMA = 4
_PAIRS_AT_ONCE = 2048
_MULTIPLIERS = scramble(np.arange(1, PERMUTATIONS + 1, dtype=np.uint64)).astype(np.uint32) | np.uint32(1)
_BAND_STARTS = np.arange(BANDS) * PERMUTATIONS // BANDS


@dataclass(frozen=True)
class Signatures:
    """A row for each set. Its least hash under each permutation is kept in the three forms that are needed."""

    last_bytes: NDArray[np.uint8]
    bands: Hashes
    first_minima: Hashes

    @classmethod
    def of(cls, sets: ShingleSets) -> Self:
        forms = []
        for hashes, starts in sets.packed():
            # The hashes are already uniform, so an odd multiplier is enough to permute them.
            minima = np.array([np.minimum.reduceat(hashes * each, starts) for each in _MULTIPLIERS]).T
            bands = np.add.reduceat(minima, _BAND_STARTS, axis=1, dtype=np.uint32)
            forms.append((minima.astype(np.uint8, order="C"), bands, minima[:, :_WHOLE_MINIMA].copy()))
        return cls(*(np.concatenate(form) for form in zip(*forms, strict=True)))

    def similarity(self, first: Indices, second: Indices) -> NDArray[np.float64]:
        """Estimates each pair's Jaccard similarity, with a standard error of 0.035 at 0.8."""
        agreeing = np.empty(len(first))
        for start in range(0, len(first), _PAIRS_AT_ONCE):
            part = slice(start, start + _PAIRS_AT_ONCE)
            equal = self.last_bytes.take(first[part], axis=0) == self.last_bytes.take(second[part], axis=0)
            agreeing[part] = np.einsum("ij->i", equal.view(np.uint8))
        return agreeing / PERMUTATIONS

    def candidates(self, least_similarity: float) -> tuple[Indices, Indices]:
        """Pairs (later, earlier) that share a band and seem so similar, at most a fixed number for each set."""
        count = len(self.bands)
        found = [
            (later * count + earlier)[self.similarity(later, earlier) >= least_similarity]
            for band in self.bands.T
            for later, earlier in _pairs(band)
        ]
        pairs = np.sort(np.concatenate(found))
        return np.divmod(pairs[starts_run(pairs)], count)


def buckets(values: Hashes) -> tuple[Indices, Indices]:
    """The positions in order of their value, and where in that order each new value starts."""
    ordered = np.sort(values.astype(np.int64) << 31 | np.arange(len(values)))  # far quicker than a stable argsort
    return ordered & (1 << 31) - 1, np.flatnonzero(starts_run(ordered >> 31))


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
