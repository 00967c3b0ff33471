"""From labels as they came to labels that a fit can take: checked for bias, cut at the last drift, and weighted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from backscore.numerics.calibration import methods
from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.drift import SMALLEST_SIDE, steady_window
from backscore.numerics.calibration.samples import Sample
from backscore.numerics.calibration.score_counts import Floats, Ints, Mask
from backscore.numerics.calibration.selection import FEWEST_LABELS, FEWEST_OF_A_CLASS, FitCases, Method
from backscore.numerics.sampling.bias import Bias, find_biases, picked_by_answer
from backscore.numerics.sampling.cases import Labelled, Population, distinct
from backscore.numerics.sampling.differences import FEWEST_TO_COMPARE
from backscore.numerics.sampling.level import Level, estimate_level, ticket_spread
from backscore.numerics.sampling.weighing import Weighing, weigh


@dataclass(frozen=True)
class WeightedLabels:
    biases: tuple[Bias, ...]  # these and `kept` are about the labels as they came; all else is about the kept ones
    kept: Mask
    after_drift: bool
    cases: Labelled
    population: Population
    weighing: Weighing

    @cached_property
    def fit_cases(self) -> FitCases:
        return FitCases.of(self.cases.scores, self.cases.outcomes, self.weighing.weights, self.cases.groups)

    @cached_property
    def smooth_curve(self) -> Curve:
        return self.fit_cases.curve(methods.beta)

    @cached_property
    def level(self) -> Level:
        return estimate_level(self.cases, self.population, self.weighing, self.smooth_curve)

    def subset(self, rows: Mask) -> "WeightedLabels":
        kept = self.kept.copy()
        kept[kept] = rows
        return replace(self, kept=kept, cases=self.cases[rows], weighing=self.weighing.only(rows))

    def sample(self, p: Floats, outcomes: Ints | None = None, curve: Curve | None = None) -> Sample:
        """The cases with these probabilities, and all that is known of how far they can be trusted."""
        sample = Sample.of(
            p, self.cases.outcomes if outcomes is None else outcomes, self.weighing.weights, self.cases.groups
        )
        if outcomes is None and (curve or not self.weighing.reached.all()):
            spread = ticket_spread(self.cases, self.population, self.weighing, self.smooth_curve)
            sample = replace(sample, spread=replace(spread, p=(curve or self.smooth_curve)(spread.p)))
        if self.weighing.by_truth and np.ptp(sample.labels):
            tilt = sample.weights[sample.labels == 0].mean() / sample.weights[sample.labels == 1].mean()
            sample = replace(sample, tilt=float(tilt), doubt=self.level.doubt)
        return sample


def weigh_labels(
    cases: Labelled, population: Population, method: Literal["auto"] | Method = "auto", drifted_at: int | None = None
) -> WeightedLabels:
    """The cases are ordered oldest first. `drifted_at` is a drift that is already known."""
    biases = find_biases(cases, population)
    start = _steady_from(cases, biases, drifted_at) if method == "auto" else 0
    kept = np.arange(len(cases)) >= start
    since = population.created >= cases.created[start] if start else np.ones(len(population), np.bool_)
    population = population[since] if since.sum() >= FEWEST_TO_COMPARE else population
    recent_biases = tuple(replace(bias, cases=bias.cases[kept]) for bias in biases if bias.cases[kept].any())
    weighing = weigh(cases[kept], population, recent_biases)
    counts = weighing.weights > 0
    if method == "isotonic":  # which is promised to be scikit-learn's on the distinct cases
        counts &= distinct(cases.groups)
    kept[kept] = counts
    return WeightedLabels(biases, kept, start > 0, cases[kept], population, weighing.only(counts))


def _steady_from(cases: Labelled, biases: tuple[Bias, ...], drifted_at: int | None) -> int:
    """The position of the first case since the last drift. Labels that were picked by their answer would fake one."""
    rows = np.flatnonzero(~picked_by_answer(biases, len(cases)))
    rows = rows[distinct(cases.groups[rows])]
    total = len(rows)
    if drifted_at is not None and np.sum(cases.created[rows] >= drifted_at) >= FEWEST_LABELS:
        rows = rows[cases.created[rows] >= drifted_at]
    # A file may be sorted by label. A draw is not, so there even the loss of a whole class is drift.
    fewest = 0 if cases.drawn[rows[-SMALLEST_SIDE:]].all() else FEWEST_OF_A_CLASS
    window = steady_window(cases.scores[rows], cases.outcomes[rows], fewest)
    return int(rows[-window]) if window < total else 0
