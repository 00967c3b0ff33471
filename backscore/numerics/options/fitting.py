"""The option map: one slope for all options and one offset for each, on the logarithms of the raw probabilities."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from backscore.numerics.calibration.score_counts import HALF_STEP, Floats, Ints

# A normal prior around the raw distribution, so that an option without labels stays near what the model says.
SLOPE_SD = 0.5
OFFSET_SD = 1.0
# migrations/maps/values.sql relies on these bounds to keep exp() finite.
MOST_SLOPE = 10
MOST_OFFSET = 50


@dataclass(frozen=True)
class OptionMap:
    """Each option's probability is in proportion to exp(slope * ln(raw + HALF_STEP) + its offset)."""

    slope: float
    offsets: tuple[float, ...]

    def __post_init__(self) -> None:
        if not 0 <= self.slope <= MOST_SLOPE:
            raise ValueError(f"The slope must be from 0 to {MOST_SLOPE}.")
        if not all(abs(offset) <= MOST_OFFSET for offset in self.offsets):
            raise ValueError(f"Each offset must be from -{MOST_OFFSET} to {MOST_OFFSET}.")

    def __call__(self, raw: Floats) -> Floats:
        """`raw` has a row for each case and a column for each option, and so has the result."""
        return np.asarray(softmax(self.slope * np.log(raw + HALF_STEP) + self.offsets, axis=1))


def fit_option_map(raw: Floats, truths: Ints, weights: Floats) -> OptionMap:
    """`truths` are columns of `raw`. Only the ratios of the weights matter."""
    logs = np.log(raw + HALF_STEP)
    weights = in_cases(weights)
    options = raw.shape[1]
    labelled = np.bincount(truths, weights, options)
    true_logs = weights @ logs[np.arange(len(logs)), truths]
    centre = np.r_[1.0, np.zeros(options)]
    precision = np.r_[SLOPE_SD, np.full(options, OFFSET_SD)] ** -2
    # Rare options barely bend the loss. In these units all terms bend it alike, and the search is short.
    unit = (precision + np.r_[weights.sum(), labelled]) ** -0.5

    def loss_and_gradient(steps: Floats) -> tuple[float, Floats]:
        terms = steps * unit
        log_p = log_softmax(terms[0] * logs + terms[1:], axis=1)
        p = np.exp(log_p)
        pull = precision * (terms - centre)
        loss = -weights @ log_p[np.arange(len(logs)), truths] + pull @ (terms - centre) / 2
        gradient = np.r_[weights @ np.einsum("ij,ij->i", p, logs) - true_logs, weights @ p - labelled] + pull
        return loss, gradient * unit

    lowest, highest = np.r_[0, np.full(options, -MOST_OFFSET)], np.r_[MOST_SLOPE, np.full(options, MOST_OFFSET)]
    bounds = np.column_stack([lowest / unit, highest / unit])
    steps = minimize(loss_and_gradient, centre / unit, jac=True, method="L-BFGS-B", bounds=bounds).x
    slope, *offsets = np.clip(steps * unit, lowest, highest).tolist()
    return OptionMap(slope, tuple(offsets))


def in_cases(weights: Floats) -> Floats:
    """The weights, scaled to add up to the number of equal cases that would tell as much (Kish's effective size)."""
    return weights * weights.sum() / (weights @ weights) if weights.any() else weights
