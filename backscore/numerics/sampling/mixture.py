"""The level from scores alone, for labels that were picked by their truth.

If they were, each class's labelled cases show how its scores are spread, and all tickets' scores are a mixture of those
spreads. The mixture that fits best says how many tickets each class has. If none fits, they were picked another way.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.special import chdtrc, kl_div
from scipy.stats import entropy

from backscore.numerics.calibration.score_counts import Floats, Ints
from backscore.numerics.calibration.weights import effective_count
from backscore.numerics.sampling.cases import Labelled, Population
from backscore.numerics.sampling.differences import GAP_THAT_MATTERS, RISK, out_of_reach, score_gap
from backscore.numerics.sampling.strata import MOST_BANDS, band_edges

# Rarer options than these share one class.
MOST_CLASSES = 20
FEWEST_IN_A_CLASS = 5
# About equally many of each class is a sign of design. Such a file may leave out form letters too, and so miss the
# spread of all scores by this much.
BALANCED = 0.85
MISFIT_OF_A_BALANCED_FILE = 0.15
LABELS_THAT_TEST_IT = 100


@dataclass(frozen=True)
class Mixture:
    weights: Floats  # the tickets that each labelled case stands for
    rate_error: float  # the standard error of the share of positives
    fits: bool


def fit_mixture(found: Labelled, population: Population) -> Mixture:
    classes = _common_or_rest(found.truths, found.truths)
    ours, theirs = _cells(found, population)
    tickets = np.bincount(theirs, minlength=ours.max() + 1) * population.scale
    labels = np.zeros((len(tickets), classes.max() + 1))
    np.add.at(labels, (ours, classes), 1)
    occupied = (tickets > 0) | labels.any(axis=1)
    tickets, labels = tickets[occupied], labels[occupied]

    def misfit(weights: Floats) -> Floats:
        """Each cell's Poisson deviance, as a signed root; and last, a firm tie to the number of tickets."""
        implied = labels @ weights
        # Tickets that the labels do not account for are most cheaply put down to the class that is labelled least.
        missing = np.maximum(tickets - implied, 0)
        unit = (labels @ weights**2 + missing * weights.max()) / (implied + missing) + population.scale - 1
        deviances = 2 * kl_div(implied, np.maximum(tickets, population.scale / 2)) / unit
        return np.append(
            np.sign(implied - tickets) * np.sqrt(np.abs(deviances)), 100 * np.log(implied.sum() / tickets.sum())
        )

    even = np.full(labels.shape[1], max(population.tickets / len(found), 1.01))
    best = least_squares(misfit, even, bounds=(1, np.inf), x_scale=even)  # each stands at least for itself
    weights = best.x[classes]
    rate = np.average(found.outcomes, weights=weights)
    slopes = np.bincount(classes, found.outcomes - rate) / weights.sum()
    # The ridge leaves a level that the scores cannot tell with a huge error, where a plain inverse would fail.
    covariance = np.linalg.inv(best.jac.T @ best.jac + np.eye(len(even)) / population.tickets**2)
    degrees = max(len(tickets) - len(even), 1)
    # A misfit that is let pass makes the level less sure, and one more heavy label could fall anywhere.
    variance = slopes @ covariance @ slopes * max(1, 2 * best.cost / degrees) + (weights.max() / weights.sum()) ** 2
    is_beyond_chance = bool(chdtrc(degrees, 2 * best.cost) < RISK)
    return Mixture(weights, float(np.sqrt(variance)), _fits(found, population, classes, weights, is_beyond_chance))


def _fits(found: Labelled, population: Population, classes: Ints, weights: Floats, misfit_is_real: bool) -> bool:
    sizes = np.bincount(classes)
    largest = np.sort(sizes)[-max(2, len(sizes) // 2) :]
    allowed = MISFIT_OF_A_BALANCED_FILE if largest[0] >= BALANCED * largest[-1] else GAP_THAT_MATTERS
    if misfit_is_real and score_gap(population, found, weights) > allowed:
        return False
    if out_of_reach(found, population, effective_count(weights), RISK):
        return False
    # A handful of heavy labels fits nearly any scores. But people who pick by truth favour the rare classes.
    return effective_count(weights) >= LABELS_THAT_TEST_IT or bool(
        entropy(sizes) > entropy(np.bincount(classes, weights))
    )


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
        bands = int(np.clip(np.sqrt(np.sum(inside & is_found)) // 2, 1, MOST_BANDS))
        sides = [scores[inside & side] for side in (is_found, ~is_found)]
        edges = np.unique(np.concatenate([band_edges(side, bands) for side in sides if len(side)]))
        cells[inside] = cells.max() + 1 + np.searchsorted(edges, scores[inside], "right")
    return cells[is_found], cells[~is_found]
