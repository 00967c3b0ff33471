"""Labelled cases to learn from, and the comparison of two sets of probabilities on them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from backscore.numerics.calibration.score_counts import Floats, Ints
from backscore.numerics.calibration.weights import effective_count

LEAST_GAIN = 0.02  # as a share of the rival's loss
# A learner that only ties with the map costs little, so the first needs less proof than one that rewrites every case.
ERRORS_TO_SERVE = 0.5
ERRORS_TO_REPLACE = 2


@dataclass(frozen=True)
class Gain:
    """By how much one Brier loss is below another on the same cases, with a standard error and a 95% interval."""

    estimate: float
    error: float
    low: float
    high: float


@dataclass(frozen=True)
class Examples:
    """Oldest first. A yes-or-no question has the two options no and yes."""

    raw: Floats  # the model's probabilities, cases by options
    truths: Ints  # from 0
    weights: Floats  # the tickets that each stands for
    groups: Ints  # near-duplicates share a number
    ordered: bool = False  # whether the options are levels

    def __getitem__(self, cases: Ints) -> "Examples":
        return Examples(self.raw[cases], self.truths[cases], self.weights[cases], self.groups[cases], self.ordered)

    @cached_property
    def distinct(self) -> Ints:
        """The position of each group's earliest case, oldest first."""
        return np.sort(np.unique(self.groups, return_index=True)[1])

    @cached_property
    def member_of(self) -> Ints:
        """For each case, its group's place in `distinct`."""
        _, first, inverse = np.unique(self.groups, return_index=True, return_inverse=True)
        return np.searchsorted(self.distinct, first)[inverse]

    def brier(self, p: Floats) -> float:
        return float(np.average(self._losses(p), weights=self.weights))

    def accuracy(self, p: Floats) -> float:
        return float(np.average(p.argmax(axis=1) == self.truths, weights=self.weights))

    def gain(self, p: Floats, over: Floats) -> Gain:
        """A paired t interval in which a group of near-duplicates counts once."""
        differences = self._losses(over) - self._losses(p)
        estimate = float(np.average(differences, weights=self.weights))
        deviations = np.bincount(self.member_of, self.weights * (differences - estimate)) / self.weights.sum()
        freedom = effective_count(self.weights, self.member_of) - 1
        if freedom < 1:
            return Gain(estimate, 1, -2, 2)
        error = float(np.linalg.norm(deviations) * np.sqrt(1 + 1 / freedom))
        margin = float(stdtrit(freedom, 0.975)) * error
        return Gain(estimate, error, max(estimate - margin, -2), min(estimate + margin, 2))

    def beats(self, p: Floats, rival: Floats, standard_errors: float) -> bool:
        """Whether `p` is better by more than so many standard errors, and by enough to matter."""
        gain = self.gain(p, rival)
        return gain.estimate > max(standard_errors * gain.error, LEAST_GAIN * self.brier(rival))

    def _losses(self, p: Floats) -> Floats:
        """Squared errors summed over the options. Of two options one counts, as is usual for yes or no."""
        losses = np.einsum("nk,nk->n", p, p) - 2 * p[np.arange(len(p)), self.truths] + 1
        return np.asarray(losses / 2 if p.shape[1] == 2 else losses)
