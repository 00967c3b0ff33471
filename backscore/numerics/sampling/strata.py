"""Weighting labelled cases back to all tickets, by bands of score and by pick."""

import numpy as np

from backscore.numerics.calibration.score_counts import Floats, Ints, Mask
from backscore.numerics.sampling.cases import Population, Scored

MOST_BANDS = 10
LABELS_FOR_A_BAND = 25
RAKING_ROUNDS = 30

# Each case's cell, and the tickets that each cell holds.
Margin = tuple[Ints, Floats]


def band_edges(scores: Floats, bands: int) -> Floats:
    """Where each band but the first begins, so that they hold about equally many of the scores."""
    return np.asarray(np.quantile(scores, np.arange(1, bands) / bands, method="higher"))


def bands_for(labels: float) -> int:
    return int(np.clip(labels // LABELS_FOR_A_BAND, 1, MOST_BANDS))


def score_margins(cases: Scored, population: Population) -> tuple[list[Margin], Mask]:
    """The margins by score and by pick, and which tickets any label reaches: the margins hold only those."""
    bands = bands_for(len(cases))
    ends = [cases.scores.min(), np.nextafter(cases.scores.max(), 2)]
    edges = np.unique([*band_edges(cases.scores, bands), *band_edges(population.scores, bands), *ends])
    cells = [
        (np.searchsorted(edges, cases.scores, "right"), np.searchsorted(edges, population.scores, "right")),
        (cases.picks, population.picks),
    ]
    reached = np.logical_and.reduce([np.isin(theirs, ours) for ours, theirs in cells])
    # A labelled case is a ticket itself, even where a random part of the population missed its cell.
    return [
        (ours, np.maximum(np.bincount(theirs[reached], minlength=ours.max() + 1) * population.scale, np.bincount(ours)))
        for ours, theirs in cells
    ], reached


def raked(weights: Floats, margins: list[Margin]) -> Floats:
    """The weights, scaled cell by cell until they match each margin (iterative proportional fitting).

    The last margin is matched exactly, even if the others contradict it.
    """
    for _ in range(RAKING_ROUNDS):
        for cells, tickets in margins:
            weights = weights * tickets[cells] / np.bincount(cells, weights)[cells]
    return weights
