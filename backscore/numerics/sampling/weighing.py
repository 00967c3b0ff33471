"""How many tickets each labelled case stands for."""

from dataclasses import dataclass, replace

import numpy as np

from backscore.numerics.calibration.score_counts import Floats, Mask
from backscore.numerics.calibration.weights import as_labels
from backscore.numerics.sampling.bias import Bias, is_complete, tickets_around
from backscore.numerics.sampling.cases import Labelled, Population
from backscore.numerics.sampling.differences import FEWEST_TO_COMPARE
from backscore.numerics.sampling.mixture import fit_mixture
from backscore.numerics.sampling.strata import raked, score_margins


@dataclass(frozen=True)
class Weighing:
    weights: Floats  # 0 for a label that is set aside
    reached: Mask  # the tickets of the population that the weights stand for
    level_weights: Floats | None  # of the labels that set the level; None when the scores of all tickets did
    error_from_scores: float = 0.0  # the standard error of the share of positives, in that case
    by_truth: bool = False

    def only(self, rows: Mask) -> "Weighing":
        level_weights = None if self.level_weights is None else self.level_weights[rows]
        return replace(self, weights=self.weights[rows], level_weights=level_weights)


def weigh(cases: Labelled, population: Population, biases: tuple[Bias, ...]) -> Weighing:
    biased = np.logical_or.reduce([np.zeros(len(cases), np.bool_), *(each.cases for each in biases)])
    sound = _sound_weights(cases, population, biased)
    everywhere = np.ones(len(population), np.bool_)
    enough_sound = np.sum(~biased) >= FEWEST_TO_COMPARE
    undone = next((each for each in biases if not each.set_aside), None)
    if undone is None:
        if biases and not enough_sound:
            sound = np.zeros(len(cases))
        weights = sound * (max(population.tickets, np.count_nonzero(sound)) / sound.sum()) if sound.any() else sound
        return Weighing(weights, everywhere, weights)
    if undone.picked == "score":
        weights, reached = _by_score(cases, population, np.where(undone.cases, 1.0, sound))
        return Weighing(weights, reached, weights)

    if enough_sound:
        level_weights, error = _by_score(cases, population, sound)[0], 0.0
        # Half a label keeps an option alive that only the found labels have.
        unseen = level_weights.sum() / np.sum(~biased) / 2
        class_tickets = np.bincount(cases.truths, level_weights)
        class_tickets[(class_tickets == 0) & np.isin(np.arange(len(class_tickets)), cases.truths[undone.cases])] = (
            unseen
        )
    else:
        found = cases[undone.cases]
        mixture = fit_mixture(found, tickets_around(found, population))
        level_weights, error = None, mixture.rate_error
        class_tickets = np.bincount(found.truths, mixture.weights, cases.truths.max() + 1)
    class_tickets *= max(population.tickets, len(cases)) / class_tickets.sum()
    weights = np.where(undone.cases, 1.0, sound) * (class_tickets[cases.truths] > 0)
    kept = weights > 0
    margins, _ = score_margins(cases[kept], population)
    weights[kept] = raked(weights[kept], [*margins, (cases.truths[kept], class_tickets.astype(np.float64))])
    return Weighing(weights, everywhere, level_weights, error, by_truth=True)


def _sound_weights(cases: Labelled, population: Population, biased: Mask) -> Floats:
    """Drawn and sound found labels, each kind in proportion to the number of labels that it is worth."""
    if not len(cases) or (not biased.any() and not cases.drawn.all() and is_complete(cases, population)):
        return np.ones(len(cases))
    # A draw speaks for the cases that had no label yet. Those that had one, however biased, speak for themselves.
    by_chance = as_labels(np.where(cases.drawn | biased, cases.draw_weights, 0.0) * cases.drawn.any())
    return np.where(cases.drawn | biased, by_chance, 1.0)


def _by_score(cases: Labelled, population: Population, start: Floats) -> tuple[Floats, Mask]:
    weights, kept = start.copy(), start > 0
    margins, reached = score_margins(cases[kept], population)
    weights[kept] = raked(start[kept], margins[::-1])
    return weights, reached
