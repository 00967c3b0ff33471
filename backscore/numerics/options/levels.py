"""How sure a map is of each option's share of all tickets."""

import numpy as np

from backscore.numerics.calibration.score_counts import Floats, Ints, off_the_ends


def errors_from_labels(p: Floats, truths: Ints, weights: Floats, groups: Ints) -> Floats:
    """Standard errors in log odds, where the weighted labels say how common each option is."""
    shares = weights / weights.sum()
    residuals = (truths[:, None] == np.arange(p.shape[1])) - p
    # Residuals alone would make an option without labels look certain, and the map alone would miss its own misfit.
    variance = (_variance(residuals, shares, groups) + _variance(np.sqrt(p * (1 - p)), shares, groups)) / 2
    variance += (shares @ residuals) ** 2  # what the prior holds against the labels
    rate = off_the_ends(shares @ p)
    return np.sqrt(variance) / (rate * (1 - rate))


def errors_from_scores(p: Floats, truths: Ints, weights: Floats, groups: Ints) -> Floats:
    """The same, where the labels only say what each option's scores look like, and all tickets' scores say the rest.

    The error of those pictures is magnified by how little the probabilities tell the options apart.
    """
    shares = weights / weights.sum()
    typical = _summed(shares[:, None] * p, truths)[truths] / np.bincount(truths, shares)[truths, None]
    rate = off_the_ends(shares @ p)
    explained = off_the_ends(shares @ (p - rate) ** 2 / (rate * (1 - rate)))
    return np.sqrt(_variance(p - typical, shares, groups)) / explained / (rate * (1 - rate))


def _variance(deviations: Floats, shares: Floats, groups: Ints) -> Floats:
    """Of each column's weighted mean. Near-duplicates deviate together."""
    return np.asarray((_summed(shares[:, None] * deviations, groups) ** 2).sum(axis=0))


def _summed(rows: Floats, by: Ints) -> Floats:
    return np.column_stack([np.bincount(by, column) for column in rows.T])
