"""Labelled cases that stand for all tickets: what every figure is computed from."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from backscore.numerics.calibration.proportions import Mass, share_interval, with_odds_times
from backscore.numerics.calibration.score_counts import Floats, Ints, Mask, checked


@dataclass(frozen=True)
class Spread:
    """How all tickets spread over the values of p, and what is known of those that no label reaches."""

    p: Floats
    tickets: Floats
    unreached: Floats
    # Positives among the unreached tickets.
    fewest: Floats
    expected: Floats
    most: Floats


@dataclass(frozen=True)
class Sample:
    """A row is one labelled case, or the sum of several with one p and label."""

    p: Floats
    labels: Ints
    weights: Floats  # the tickets that it stands for
    variances: Floats  # its weight times its whole group's, since near-duplicates are right or wrong together
    distinct: Ints  # 1 for the first case of a group
    spread: Spread | None = None  # without it, the labels alone say how p is spread
    tilt: float = 1.0  # how many times a negative outweighs a positive, where labels were picked by truth
    doubt: tuple[float, float] = (1.0, 1.0)  # by what factors the odds of a positive may then be off

    @classmethod
    def of(cls, p: ArrayLike, labels: ArrayLike, weights: Floats | None = None, groups: Ints | None = None) -> Self:
        p, labels = checked(p, labels)
        weights = np.ones(len(p)) if weights is None else weights
        _, first, group = np.unique(np.arange(len(p)) if groups is None else groups, True, True)
        distinct = np.bincount(first, minlength=len(p))
        return cls(p, labels, weights, weights * np.bincount(group, weights)[group], distinct)

    def subset(self, rows: Mask) -> Self:
        columns = ("p", "labels", "weights", "variances", "distinct")
        return replace(self, spread=None, **{name: getattr(self, name)[rows] for name in columns})

    def merged(self) -> Self:
        """One row for each p and label, in ascending order."""
        order = np.lexsort((self.labels, self.p))
        p, labels = self.p[order], self.labels[order]
        starts = np.flatnonzero((np.diff(p, prepend=-1) != 0) | (np.diff(labels, prepend=-1) != 0))
        weights, variances = (np.add.reduceat(column[order], starts) for column in (self.weights, self.variances))
        distinct = np.add.reduceat(self.distinct[order], starts)
        return replace(
            self, p=p[starts], labels=labels[starts], weights=weights, variances=variances, distinct=distinct
        )

    def variances_as(self, label: int) -> Floats:
        """The variances, rescaled to the weight that each row would have with this label."""
        return np.asarray(self.variances * self.tilt ** (self.labels - label).astype(np.float64))

    def mass(self, rows: Mask, label: int) -> Mass:
        """The weight of those rows that have this label."""
        matching, near = rows & (self.labels == label), rows if rows.any() else ~rows
        next_weight = self.variances_as(label)[near].sum() / self.weights[near].sum()
        return Mass(self.weights[matching].sum(), self.variances[matching].sum(), next_weight)

    def rate(self, rows: Mask, confidence: float = 0.95) -> tuple[float, float, float]:
        """The share of positives among the tickets that those rows stand for, and its interval."""
        low, high = share_interval(self.mass(rows, 1), self.mass(rows, 0), confidence)
        rate = float(np.average(self.labels[rows], weights=self.weights[rows]))
        return rate, with_odds_times(low, self.doubt[0]), with_odds_times(high, self.doubt[1])
