"""The level: what share of all tickets is positive, how sure that is, and what more labels would make of it."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.samples import Sample, Spread
from backscore.numerics.calibration.score_counts import POSSIBLE_SCORES, Floats, off_the_ends, position
from backscore.numerics.sampling.cases import Labelled, Population
from backscore.numerics.sampling.chances import label_worth
from backscore.numerics.sampling.weighing import Weighing

Z = 1.96
# Of the labels, how many next to a range of scores that has none give the bounds for it.
NEIGHBOURS, NEIGHBOUR_SHARE = 30, 0.15


@dataclass(frozen=True)
class Level:
    """A share of all tickets, with its 95% interval."""

    rate: float
    low: float
    high: float
    variance_a_label: float  # of the rate from one label drawn as `labels sample` would draw it now

    @property
    def doubt(self) -> tuple[float, float]:
        """By what factors the odds may be off."""
        low, rate, high = logit(off_the_ends(np.array([self.low, self.rate, self.high])))
        return float(np.exp(low - rate)), float(np.exp(high - rate))

    @property
    def log_odds_error(self) -> float:
        return float(np.log(self.doubt[1] / self.doubt[0]) / (2 * Z))

    def margin_after(self, more_labels: float) -> float:
        """Half the interval's width, once that many more drawn labels have been fitted on."""
        variance = max((self.high - self.low) / (2 * Z), 1e-9) ** 2
        return float(Z / np.sqrt(1 / variance + more_labels / self.variance_a_label))


def estimate_level(cases: Labelled, population: Population, weighing: Weighing, curve: Curve) -> Level:
    """`curve` was fitted on these cases, with these weights."""
    p = curve(population.scores)
    rate = float(off_the_ends(p.mean()))
    if (weights := weighing.level_weights) is None:
        error = weighing.error_from_scores
        # Tickets that look positive for lack of a labelled negative like them make this err upward too.
        low = max(rate - Z * error, min(cases.outcomes.sum() / population.tickets, rate))
        high = _interval(rate, error)[1]
    else:
        from_labels = _variance(cases, weights / weights.sum() * weighing.reached.mean(), curve)
        low, high = _interval(rate, np.sqrt(from_labels + p.var() / len(p) * (1 - 1 / population.scale)))
    unreached = ticket_spread(cases, population, weighing, curve)
    low += (unreached.fewest - unreached.expected).sum() / population.tickets
    high += (unreached.most - unreached.expected).sum() / population.tickets
    return Level(
        rate,
        max(float(low), 0.0),
        min(float(high), 1.0),
        float(np.mean(p * (1 - p))) / label_worth(p),
    )


def _variance(cases: Labelled, shares: Floats, curve: Curve) -> float:
    """Of a weighted mean of the labels, given their scores."""
    group, fitted = np.unique(cases.groups, return_inverse=True)[1], curve(cases.scores)
    # Residuals alone would miss a rare surprise among heavy weights, and the curve alone its own misfit.
    observed = np.sum(np.bincount(group, shares * (cases.outcomes - fitted)) ** 2)
    expected = np.sum(np.bincount(group, shares * np.sqrt(fitted * (1 - fitted))) ** 2)
    # A few labels may be fitted without a miss by luck, so half a miss is added.
    return float((observed + expected) / 2 + (0.5 / (group.max() + 1)) ** 2)


def _interval(rate: float, error: float) -> tuple[float, float]:
    """Wilson's interval, for the number of plain random labels that would have this error."""
    pull = (Z * error) ** 2 / (rate * (1 - rate))
    middle, half = rate + pull / 2, np.sqrt((Z * error) ** 2 + pull**2 / 4)
    return float((middle - half) / (1 + pull)), float((middle + half) / (1 + pull))


def ticket_spread(cases: Labelled, population: Population, weighing: Weighing, curve: Curve) -> Spread:
    """Over raw scores. The rate where no label reaches is taken to lie between the rates just below and above."""
    steps, step = np.unique(position(population.scores), return_inverse=True)
    scores = POSSIBLE_SCORES[steps]
    tickets, unreached = (
        np.bincount(step, each).astype(np.float64) * population.scale for each in (None, ~weighing.reached)
    )
    low, high = np.zeros(len(scores)), np.ones(len(scores))
    if unreached.any():
        kept = np.flatnonzero(weighing.weights)
        kept = kept[np.argsort(cases.scores[kept], kind="stable")]
        labels = Sample.of(cases.scores[kept], cases.outcomes[kept], groups=cases.groups[kept])
        ranks, reach = np.arange(len(kept)), max(NEIGHBOURS, NEIGHBOUR_SHARE * len(kept))
        labels_below = np.searchsorted(labels.p, scores)
        for rank in np.unique(labels_below[unreached > 0] // NEIGHBOURS):
            gap = labels_below // NEIGHBOURS == rank
            first, last = labels_below[gap].min(), labels_below[gap & (unreached > 0)].max()
            below, above = (ranks < first) & (ranks >= first - reach), (ranks >= last) & (ranks < last + reach)
            low[gap] = labels.rate(below)[1] if below.any() else 0
            high[gap] = labels.rate(above)[2] if above.any() else 1
    p = curve(scores)
    return Spread(
        scores, tickets, unreached, unreached * np.minimum(low, p), unreached * p, unreached * np.maximum(high, p)
    )
