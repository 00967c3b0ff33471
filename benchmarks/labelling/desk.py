"""A help desk whose truth is known, and a team that labels it in one way or another. Only the database is left out."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy.special import expit

from backscore.labels.cutoff import LOCKED_SHARE
from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.selection import FEWEST_LABELS, CannotFit, FitCases, choose
from backscore.numerics.duplicates.grouping import group_texts
from backscore.numerics.sampling.cases import DRAWN, Labelled, Population
from backscore.numerics.sampling.chances import (
    EVEN_SHARE,
    EVEN_SHARE_WITHOUT_A_MAP,
    appeal,
    draw_cases,
    label_worth,
)
from backscore.numerics.sampling.weighted import WeightedLabels, weigh_labels
from tests import complaints

RAW = Curve((0.0, 1.0), (0.0, 1.0))
UNLABELLED = -2


@dataclass(frozen=True)
class Desk:
    """Tickets, oldest first."""

    scores: np.ndarray
    picks: np.ndarray
    truths: np.ndarray
    groups: np.ndarray

    @cached_property
    def outcomes(self):
        return (self.truths == self.picks).astype(int)

    @cached_property
    def best_brier(self):
        """Of the map that all labels give, each left out in turn."""
        return np.mean((choose(FitCases.of(self.scores, self.outcomes)).out_of_fold - self.outcomes) ** 2)

    def excess_brier(self, curve):
        return np.mean((curve(self.scores) - self.outcomes) ** 2) - self.best_brier


@cache
def complaint_desks():
    """Ten yes-or-no tasks and the choice among nine products, from the complaints' recorded scores."""
    recorded = {row["id"]: row for row in complaints.rows("complaint-scores.csv")}
    rows = sorted(complaints.rows(), key=lambda row: (row["created_at"], row["id"][::-1]))
    options, products = np.unique([row["product"] for row in rows], return_inverse=True)
    groups = group_texts([row["text"] for row in rows])

    def column(name):
        return np.array([float(recorded[row["id"]][name]) for row in rows])

    def yes_or_no(name, option):
        return Desk(column(name), np.ones(len(rows), int), (options[products] == option).astype(int), groups)

    p = np.column_stack([column(f"p_{option}") for option in options])
    return {
        "debt_collection": yes_or_no("debt_collection", "debt_collection"),
        **{f"p_{option}": yes_or_no(f"p_{option}", option) for option in options},
        "choice": Desk(p.max(axis=1), p.argmax(axis=1) + 1, products + 1, groups),
    }


def simulated_desk(rng, rate, separation, size=10_000):
    """The classes' scores are normal in log odds, `separation` deviations apart, and badly calibrated."""
    truths = (rng.random(size) < rate).astype(int)
    scores = expit(1.5 * (rng.normal(size=size) + separation * truths) - 1).round(4)
    return Desk(scores, np.ones(size, int), truths, np.arange(size))


@dataclass(frozen=True)
class Fit:
    weighted: WeightedLabels
    curve: Curve  # what would be served
    method: str
    out_of_fold: np.ndarray

    @property
    def picked(self):
        return "+".join(bias.picked for bias in self.weighted.biases) or "sound"


class Team:
    quick = False  # always serve the beta map, which spares the contest out of fold and nine tenths of the time

    def __init__(self, desk, rng):
        self.desk, self.rng = desk, rng
        self.batches = np.full(len(desk.scores), UNLABELLED)
        self._rounds = []  # each draw's share of its candidates, and what it alone makes each ticket stand for

    def find(self, rows):
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        self.batches[rows[self.batches[rows] == UNLABELLED]] = max(self.batches.max() + 1, 0)
        return self

    def find_some(self, count, among=True):
        rows = np.flatnonzero(among & (self.batches == UNLABELLED))
        return self.find(self.rng.permutation(rows)[:count])

    def draw_evenly(self, count):
        """The rival of `draw`. Its labels are known to be random, so no false alarm can count against it."""
        self.batches[self.rng.permutation(len(self.batches))[:count]] = DRAWN
        self._rounds.append((1, np.ones(len(self.batches))))
        return self

    def draw(self, count, rounds=1):
        """As `labels sample` does, with a refit before each round."""
        for _ in range(rounds):
            curve, left = self.refit().curve if self._rounds else RAW, np.flatnonzero(self.batches == UNLABELLED)
            p = curve(self.desk.scores[left])
            appeals = appeal(p, EVEN_SHARE_WITHOUT_A_MAP if curve is RAW else EVEN_SHARE)
            taken, chances = draw_cases(appeals, p, self.desk.groups[left], count // rounds, self.rng)
            alone = (self.batches != UNLABELLED).astype(float)
            alone[left[taken]] = 1 / chances
            self._rounds.append(((1 if curve is RAW else label_worth(p)) * len(taken) / len(left), alone))
            self.batches[left[taken]] = DRAWN
        return self

    def refit(self):
        desk, rows = self.desk, np.flatnonzero(self.batches != UNLABELLED)
        cutoff = rows[-int(len(rows) * LOCKED_SHARE)]
        rows, period = rows[rows < cutoff], np.arange(rows[0], cutoff)
        rates, alone = zip(*self._rounds, strict=True) if self._rounds else ([1], [np.zeros(len(self.batches))])
        weights = np.average(alone, axis=0, weights=rates)
        columns = (desk.truths, desk.groups, self.batches, weights, np.ones(len(weights), bool))
        cases = Labelled(desk.scores[rows], desk.picks[rows], rows, *(column[rows] for column in columns))
        labelled = self.batches[period] != UNLABELLED
        weighted = weigh_labels(cases, Population(desk.scores[period], desk.picks[period], period, labelled))
        if self.quick and weighted.fit_cases.distinct_count >= FEWEST_LABELS:
            return Fit(weighted, weighted.smooth_curve, "beta", weighted.smooth_curve(weighted.cases.scores))
        try:
            fitted = choose(weighted.fit_cases)
        except CannotFit:
            return Fit(weighted, RAW, "raw", weighted.cases.scores)
        if fitted.beats_raw:
            return Fit(weighted, fitted.curve, fitted.method, fitted.out_of_fold)
        return Fit(weighted, RAW, "raw", weighted.cases.scores)
