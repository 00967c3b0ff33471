"""The level from scores alone, for labels that were picked by their truth.

If they were, each class's labelled cases show how its scores are spread, and all tickets' scores are a mixture of those
spreads. The mixture that fits best says how many tickets each class has. If none fits, they were picked another way.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.special import chdtrc

from backscore.numerics.calibration.score_counts import Floats, Ints
from backscore.numerics.sampling.cases import Labelled, Population
from backscore.numerics.sampling.strata import band_edges, bands_for

# Rarer options than these share one class.
MOST_CLASSES = 20
FEWEST_IN_A_CLASS = 5


@dataclass(frozen=True)
class Mixture:
    weights: Floats  # the tickets that each labelled case stands for
    rate_error: float  # the standard error of the share of positives
    p_value: float  # against the scores being such a mixture


def fit_mixture(found: Labelled, population: Population) -> Mixture:
    classes = _common_or_rest(found.truths, found.truths)
    ours, theirs = _cells(found, population)
    tickets = np.bincount(theirs, minlength=ours.max() + 1) * population.scale
    labels = np.zeros((len(tickets), classes.max() + 1))
    np.add.at(labels, (ours, classes), 1)
    occupied = (tickets > 0) | labels.any(axis=1)
    tickets, labels = tickets[occupied], labels[occupied]
    # The population may be a sample too; and a cell without labels is no surprise if it holds few tickets.
    other_variance = tickets * (population.scale - 1) + (population.tickets / len(found)) ** 2 / 2

    def misfit(weights: Floats) -> Floats:
        return np.asarray((labels @ weights - tickets) / np.sqrt(labels @ weights**2 + other_variance))

    even = np.full(labels.shape[1], max(population.tickets / len(found), 1.01))
    best = least_squares(misfit, even, bounds=(1, np.inf), x_scale=even)  # each stands at least for itself
    weights = best.x[classes]
    rate = np.average(found.outcomes, weights=weights)
    slopes = np.bincount(classes, found.outcomes - rate) / weights.sum()
    # The ridge leaves a level that the scores cannot tell with a huge error, where a plain inverse would fail.
    covariance = np.linalg.inv(best.jac.T @ best.jac + np.eye(len(even)) / population.tickets**2)
    degrees = max(len(tickets) - len(even), 1)
    return Mixture(weights, float(np.sqrt(slopes @ covariance @ slopes)), float(chdtrc(degrees, 2 * best.cost)))


def _common_or_rest(values: Ints, counted_in: Ints) -> Ints:
    """Numbers from 0 for the commonest values, and the next number for all others."""
    known, counts = np.unique(counted_in, return_counts=True)
    common = known[np.argsort(-counts, kind="stable")[: min(MOST_CLASSES, np.sum(counts >= FEWEST_IN_A_CLASS))]]
    numbers = np.full(max(values.max(), known.max()) + 1, len(common))
    numbers[common] = np.arange(len(common))
    return np.asarray(numbers[values])


def _cells(found: Labelled, population: Population) -> tuple[Ints, Ints]:
    """Bands of score within each pick, narrow wherever either the labels or the tickets are dense."""
    picks = _common_or_rest(np.append(found.picks, population.picks), found.picks)
    scores = np.append(found.scores, population.scores)
    is_found = np.arange(len(scores)) < len(found)
    cells = np.zeros(len(scores), np.int64)
    for pick in np.unique(picks):
        inside = picks == pick
        bands = bands_for(np.sum(inside & is_found) / 2)
        sides = [scores[inside & side] for side in (is_found, ~is_found)]
        edges = np.unique(np.concatenate([band_edges(side, bands) for side in sides if len(side)]))
        cells[inside] = cells.max() + 1 + np.searchsorted(edges, scores[inside], "right")
    return cells[is_found], cells[~is_found]
