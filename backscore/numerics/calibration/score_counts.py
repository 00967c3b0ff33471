"""Labelled cases as arrays, and as counts for each of the 10,001 possible scores."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from backscore.core.rounding import STEPS

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

POSSIBLE_SCORES: Floats = np.arange(STEPS + 1, dtype=np.float64) / STEPS
# A score that was rounded to 0 or 1 may have been this far from it.
HALF_STEP = 0.5 / STEPS


def checked(p: ArrayLike, labels: ArrayLike) -> tuple[Floats, Ints]:
    """Refuse what would otherwise end as a silent NaN or a wrong count."""
    p, labels = np.asarray(p, dtype=np.float64), np.asarray(labels)
    if p.ndim != 1 or p.shape != labels.shape:
        raise ValueError("There must be exactly one label for each score.")
    if not np.all((p >= 0) & (p <= 1)):
        raise ValueError("Scores and probabilities must be numbers from 0 to 1.")
    if not np.all((labels == 0) | (labels == 1)):
        raise ValueError("Labels must be 0 or 1.")
    return p, labels.astype(np.int64)


def position(scores: Floats) -> Ints:
    """Each score's index in `POSSIBLE_SCORES`."""
    return np.rint(scores * STEPS).astype(np.int64)


def off_the_ends(p: Floats) -> Floats:
    """Make logarithms of `p` and `1 - p` finite."""
    return np.clip(p, HALF_STEP, 1 - HALF_STEP)


@dataclass(frozen=True)
class ScoreCounts:
    """Cases and positives for each score that occurs, in ascending order of score."""

    scores: Floats
    cases: Floats
    positives: Floats

    @classmethod
    def of(cls, scores: Floats, labels: Ints, weights: Floats | None = None) -> Self:
        positions = position(scores)
        cases = np.bincount(positions, weights)
        positives = np.bincount(positions, labels if weights is None else labels * weights)
        seen = np.flatnonzero(cases)
        return cls(POSSIBLE_SCORES[seen], cases[seen].astype(np.float64), positives[seen].astype(np.float64))
