"""Each case's loss. Both rules are proper: the true probability has the lowest expected loss."""

import numpy as np

from backscore.numerics.calibration.score_counts import Floats, Ints, off_the_ends


def brier(p: Floats, labels: Ints) -> Floats:
    return np.square(p - labels)


def log_loss(p: Floats, labels: Ints) -> Floats:
    """A certain and wrong `p` costs 9.9, not infinity: a rounded score cannot claim more than 1 in 20,000."""
    return -np.log(off_the_ends(np.where(labels == 1, p, 1 - p)))
