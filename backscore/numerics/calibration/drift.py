"""Whether two sets of labels relate to the score alike, and where that relation last changed."""

import numpy as np
from scipy.special import logit

from backscore.numerics.calibration.methods import padded_isotonic
from backscore.numerics.calibration.score_counts import (
    POSSIBLE_SCORES,
    Floats,
    Ints,
    ScoreCounts,
    off_the_ends,
    position,
)

SMALLEST_SIDE = 50
SPLITS_TRIED = 200
# Chi-squared with two degrees of freedom, raised for the search over splits. A false alarm throws labels away.
ALARM = 20.0


def steady_window(scores: Floats, labels: Ints, fewest_of_a_class: int) -> int:
    """How many of the newest cases show no drift among themselves. The cases are ordered oldest first."""
    window = len(scores)
    while newer := _cases_since_drift(scores[-window:], labels[-window:], fewest_of_a_class):
        window = newer
    return window


def _cases_since_drift(scores: Floats, labels: Ints, fewest_of_a_class: int) -> int | None:
    total = len(scores)
    if total < 2 * SMALLEST_SIDE:
        return None
    scores, labels = scores[::-1], labels[::-1]
    sizes = np.unique(np.geomspace(SMALLEST_SIDE, total - SMALLEST_SIDE, SPLITS_TRIED).round().astype(np.int64))
    # Asking both sides for both classes also keeps a file that is sorted by label from passing for drift.
    positives = np.cumsum(labels)[sizes - 1]
    older_positives = labels.sum() - positives
    rarest = np.min([positives, sizes - positives, older_positives, total - sizes - older_positives], axis=0)
    sizes = sizes[rarest >= fewest_of_a_class]
    if len(sizes) == 0:
        return None
    statistics = split_statistics(scores, labels, sizes)
    return int(sizes[statistics.argmax()]) if statistics.max() > ALARM else None


def split_statistics(scores: Floats, labels: Ints, sizes: Ints) -> Floats:
    """For each size, a score test of whether that many first cases differ from the rest in level or slope.

    Where they do not, it follows chi-squared with two degrees of freedom.
    """
    # Isotonic residuals have no bias at any score, so a mere difference in the mix of scores raises no alarm.
    p = padded_isotonic(ScoreCounts.of(scores, labels))(POSSIBLE_SCORES)[position(scores)]
    residuals = labels - p
    # The observed part keeps one surprising label in a rare class from looking like a difference.
    variances = (2 * p * (1 - p) + residuals**2) / 3
    log_odds = logit(off_the_ends(scores))
    log_odds -= np.average(log_odds, weights=variances)

    def first_sums(*terms: Floats) -> Floats:
        """A column for each term; a row for each size, and a last one for all cases."""
        return np.column_stack([np.add.reduceat(term, np.append(0, sizes)).cumsum() for term in terms])

    drift = first_sums(residuals, residuals * log_odds)
    moments = first_sums(variances, variances * log_odds, variances * log_odds**2)
    information = moments[:, [[0, 1], [1, 2]]] + 1e-6 * np.eye(2)  # All scores may be equal.
    explained = information[:-1] @ np.linalg.inv(information[-1])
    surplus = drift[:-1] - explained @ drift[-1]
    covariance = information[:-1] - explained @ information[:-1] + 1e-6 * np.eye(2)
    return np.asarray(np.einsum("si,sij,sj->s", surplus, np.linalg.inv(covariance), surplus))
