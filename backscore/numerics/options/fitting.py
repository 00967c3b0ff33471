"""Fitting an option map to labels."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from backscore.numerics.calibration.score_counts import HALF_STEP, Floats, Ints
from backscore.numerics.options.option_map import MOST_OFFSET, MOST_SLOPE, OptionMap

# A normal prior around the raw distribution, so that an option without labels stays near what the model says.
SLOPE_SD = 0.5
OFFSET_SD = 1.5


def fit_option_map(raw: Floats, truths: Ints, weights: Floats) -> OptionMap:
    """`truths` are columns of `raw`. The weights add up to the number of labels that they are worth."""
    logs = np.log(raw + HALF_STEP)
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


def out_of_fold(raw: Floats, truths: Ints, weights: Floats, folds: Ints) -> Floats:
    """Each case's distribution under a map that was fitted without its fold."""
    p = np.empty_like(raw)
    for fold in np.unique(folds):
        held = folds == fold
        p[held] = fit_option_map(raw[~held], truths[~held], weights[~held])(raw[held])
    return p
