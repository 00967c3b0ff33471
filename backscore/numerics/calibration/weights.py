"""From the tickets that each labelled case stands for, to the weight that a fit gives it."""

import numpy as np

from backscore.numerics.calibration.score_counts import Floats, Ints

# A group is huge when it holds this many times the share of the volume by which chance alone moves a fit...
HUGE = 3.0
# ...and stands well out from the next largest groups.
PEERS, TIMES_A_PEER = 10, 3.0
SCORE_BANDS = 8


def effective_count(weights: Floats, groups: Ints | None = None) -> float:
    """How many independent, equally weighted cases would tell as much (Kish's formula). Groups count from 0."""
    sizes = weights if groups is None else np.bincount(groups, weights)
    return float(sizes.sum() ** 2 / (sizes @ sizes)) if sizes.any() else 0.0


def as_labels(weights: Floats, groups: Ints | None = None) -> Floats:
    """The weights, scaled to add up to their effective count."""
    return weights * (effective_count(weights, groups) / weights.sum()) if weights.any() else weights


def damping(weights: Floats, groups: Ints) -> Floats:
    """How much each case counts in a fit: 1, except in a huge template, which counts for less the larger it is.

    A map of the score alone cannot be right both for such a template and for the other tickets of its score.
    """
    sizes = np.bincount(groups, weights)
    if len(sizes) <= PEERS:
        return np.ones(len(weights))
    peer, kept = np.sort(sizes)[-PEERS], sizes
    for _ in range(4):  # the limit must not rest on the volume of the template that it is to limit
        limit = max(HUGE * kept.sum() / np.sqrt(len(sizes)), TIMES_A_PEER * peer)
        kept = np.where(sizes > limit, np.maximum(limit**2 / sizes, peer), sizes)
    return np.asarray((kept / sizes)[groups])


def evened(weights: Floats, scores: Floats, counts: Floats) -> Floats:
    """The weights without the part that depends on the score alone. Each case counts as much as `counts` says.

    That part says nothing about what a score means, and would waste the labels where they are dense.
    """
    if not len(scores):
        return weights
    edges = np.quantile(scores, np.arange(1, SCORE_BANDS) / SCORE_BANDS, weights=counts, method="inverted_cdf")
    bands = np.searchsorted(edges, scores)
    return np.asarray(
        weights * counts * np.bincount(bands, counts)[bands] / np.bincount(bands, weights * counts)[bands]
    )
