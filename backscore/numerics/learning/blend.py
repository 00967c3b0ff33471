"""The blend: a multinomial logistic regression on a few signs, which are numbers that speak for or against an option.

A blend is an array of slopes, signs by options. A yes-or-no question has the two options no and yes.
"""

import numpy as np
from numpy.typing import NDArray

from backscore.numerics.calibration.score_counts import HALF_STEP, Floats, Ints, Mask

# Each sign's slope before any label is seen, and how far it may be expected to lie from that. One part of that
# deviation is shared by all options, and the other is each option's own. The order is that of `signs`.
_EXPECTED = np.array([0.5, 0, 0, 0, 0])
_SHARED_DEVIATION = np.array([1, 4, 1, 4, 0])
_OWN_DEVIATION = np.array([0.1, 0.4, 0.1, 0, 1.5])
_MOST_CELLS = 500_000


def signs(raw: Floats, text: NDArray[np.floating], ordered: bool) -> Floats:
    """Signs by cases by options, from the model's probabilities and the classifier's values."""
    places = np.linspace(-1, 1, raw.shape[1]) * ordered
    return np.stack(
        [
            np.log(raw + HALF_STEP),
            text,
            np.log(np.logaddexp(0, 20 * text) / 20 + 0.01),  # a ridge value is a rough probability that can be negative
            np.outer(text @ places, places),  # among ordered levels, words for one level speak for its neighbours too
            np.ones(raw.shape),
        ]
    )


def apply_blend(blend: Floats, case_signs: Floats) -> Floats:
    """Each case's probabilities, which add up to 1 and are never quite 0 or 1."""
    p = np.exp(_log_probabilities(blend, case_signs))
    return np.asarray(p * (1 - 2 * HALF_STEP) + 2 * HALF_STEP / p.shape[1])


def cases_for_blend(among: Mask, options: int) -> Ints:
    """The newest of these cases: as many as a blend has a use for."""
    return np.flatnonzero(among)[-_MOST_CELLS // options :]


def fit_blend(case_signs: Floats, truths: Ints, weights: Floats) -> Floats:
    """The most probable blend. A weight of 1 counts as one case against what is expected without labels."""
    from scipy.optimize import minimize  # slow to import, and applying a blend does without it

    count, cases, options = case_signs.shape
    # An option's own slopes turn about its mean signs, so that they do not stand in for its offset.
    means = case_signs.mean(axis=1) if cases else np.zeros((count, options))
    means[-1] = 0
    # The search is far shorter when the loss is about as curved along each of its axes.
    support = np.bincount(truths, weights, options)
    curvature = np.append(support.sum() * _SHARED_DEVIATION**2, np.outer(_OWN_DEVIATION**2, support))
    units = 1 / np.sqrt(1 + curvature / 10)

    def blend_at(point: Floats) -> Floats:
        shared, own = np.split(point * units, [count])
        own = own.reshape(count, options) * _OWN_DEVIATION[:, None]
        own[-1] -= (own * means).sum(axis=0)
        return np.asarray(own + (_EXPECTED + shared * _SHARED_DEVIATION)[:, None])

    def loss_and_gradient(point: Floats) -> tuple[float, Floats]:
        log_p = _log_probabilities(blend_at(point), case_signs)
        errors = np.exp(log_p)
        errors[np.arange(cases), truths] -= 1
        pull = np.einsum("snk,nk->sk", case_signs, errors * weights[:, None])
        gradient = np.append(pull.sum(axis=1) * _SHARED_DEVIATION, (pull - means * pull[-1]) * _OWN_DEVIATION[:, None])
        deviations = point * units
        loss = deviations @ deviations / 2 - weights @ log_p[np.arange(cases), truths]
        return float(loss), (gradient + deviations) * units

    # No slope may turn negative: leaving a case out lowers its own option's value a little, which would give it away.
    lowest = -_EXPECTED[:-1] / _SHARED_DEVIATION[:-1] / units[: count - 1]
    bounds = [(low, None) for low in lowest] + [(None, None)] * (len(units) - count + 1)
    found = minimize(
        loss_and_gradient,
        np.zeros(len(units)),
        jac=True,
        method="L-BFGS-B",
        bounds=bounds,
        options={"maxiter": 60, "ftol": 1e-6},
    )
    return blend_at(found.x)


def _log_probabilities(blend: Floats, case_signs: Floats) -> Floats:
    odds = np.einsum("snk,sk->nk", case_signs, blend)
    odds -= odds.max(axis=1, keepdims=True)
    return np.asarray(odds - np.log(np.exp(odds).sum(axis=1, keepdims=True)))
