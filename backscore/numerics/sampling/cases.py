"""Scored tickets as arrays: the labelled ones, and the population that they are to stand for."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from backscore.numerics.calibration.score_counts import Floats, Ints, Mask

DRAWN = -1


@dataclass(frozen=True)
class Scored:
    scores: Floats
    picks: Ints  # the option that the score is for; 1 throughout for a yes-or-no question
    created: Ints

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Mask | Ints) -> Self:
        columns = {each.name: getattr(self, each.name) for each in fields(self)}
        return replace(self, **{name: value[rows] for name, value in columns.items() if isinstance(value, np.ndarray)})


@dataclass(frozen=True)
class Population(Scored):
    """All tickets of a period, or a random part of them."""

    labelled: Mask
    scale: float = 1.0  # the tickets that each stands for

    @property
    def tickets(self) -> float:
        return len(self) * self.scale


@dataclass(frozen=True)
class Labelled(Scored):
    truths: Ints  # numbered like the picks, and 0 for no
    groups: Ints  # near-duplicates
    batches: Ints  # DRAWN, or one number for labels that were found together, counting up in the order they came
    draw_weights: Floats  # the tickets that it stands for by the draws' chances; 0 if the draws give it none
    timed: Mask  # False when `created` is only the time of its import

    @property
    def outcomes(self) -> Ints:
        """1 where the answer is yes, or the pick is right."""
        return np.asarray(self.truths == self.picks, np.int64)

    @property
    def drawn(self) -> Mask:
        return np.asarray(self.batches == DRAWN)

    def period_of(self, others: Scored) -> Mask:
        """Which of the others were created from the first of these cases to the last."""
        if not self.timed.all():
            return np.ones(len(others), np.bool_)
        return np.asarray((others.created >= self.created.min()) & (others.created <= self.created.max()))


def distinct(groups: Ints) -> Mask:
    """The first case of each group."""
    return np.asarray(np.bincount(np.unique(groups, return_index=True)[1], minlength=len(groups)) > 0)
