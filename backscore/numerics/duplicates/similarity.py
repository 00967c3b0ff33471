"""Whether two shingle sets reach Jaccard 0.8: exactly from the sets, or as far as their parity bits can tell."""

import numpy as np
from numpy.typing import NDArray

from backscore.numerics.duplicates.memos import PARITY_BITS

_DEVIATIONS = 5


def allowed_difference(total_size: NDArray[np.int64]) -> NDArray[np.int64]:
    """The most shingles that may lie in only one of two sets whose sizes have this sum."""
    # Jaccard is (total - difference) / (total + difference), and the difference is odd only when the total is.
    limit = total_size // 9
    return limit - (limit + total_size) % 2


def difference(first: NDArray[np.uint64], second: NDArray[np.uint64]) -> int:
    """The number of shingles that lie in only one of the two sets."""
    merged = np.concatenate((first, second))
    merged.sort()
    return len(merged) - 2 * int(np.count_nonzero(merged[1:] == merged[:-1]))


def parity_limits(largest_total: int) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
    """By the sum of two sizes: the most differing parity bits at which a pair is surely, and possibly, similar.

    Shared shingles cancel, so the bits that differ number the set difference, less two for each collision within it.
    """
    allowed = allowed_difference(np.arange(largest_total + 1))
    mean, deviation = _differing_bits(allowed + 2)
    # Few collisions have a longer tail than the normal curve, hence the room for three more.
    surely = mean - _DEVIATIONS * deviation - 6
    mean, deviation = _differing_bits(allowed)
    possibly = np.minimum(allowed, np.ceil(mean + _DEVIATIONS * deviation))
    return np.floor(surely).astype(np.int16), possibly.astype(np.int16)


def _differing_bits(shingles: NDArray[np.int64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Mean and standard deviation of the number of bits left set by so many random flips."""
    load = np.maximum(shingles, 0) / PARITY_BITS
    mean = PARITY_BITS / 2 * -np.expm1(-2 * load)
    variance = PARITY_BITS / 4 * (1 - np.exp(-4 * load) * (1 + 4 * load))
    return mean, np.sqrt(variance)
