"""Ridge regression of each option's indicator on the features, with each case's value from a fit that left it out."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import inv
from scipy.sparse import csr_array

Singles = NDArray[np.float32]

# Rows have about unit length whatever the task, and the blend rescales the values, so one penalty serves all.
PENALTY = 0.5
MOST_SOLVED_EXACTLY = 4000
_FOLDS = 5
_STEPS = 20
_OPTIONS_AT_ONCE = 10


@dataclass(frozen=True)
class Ridge:
    weights: Singles  # features by options
    held_out: Singles  # cases by options


def fit_ridge(features: csr_array, truths: NDArray[np.int64], options: int) -> Ridge:
    """The cases must be distinct: a near-duplicate that stayed in would give away the label of one left out."""
    if len(truths) <= MOST_SOLVED_EXACTLY:
        return _solve_exactly(features, np.eye(options)[truths])
    parts = [
        _solve_by_folds(features, (truths[:, None] == block).astype(np.float32))
        for block in np.array_split(np.arange(options), -(-options // _OPTIONS_AT_ONCE))
    ]
    return Ridge(np.hstack([part.weights for part in parts]), np.hstack([part.held_out for part in parts]))


def _solve_exactly(features: csr_array, targets: NDArray[np.float64]) -> Ridge:
    """One inverse gives the weights and every leave-one-out value, for any number of options."""
    rows = features.astype(np.float64)
    inverse = inv((rows @ rows.T).toarray() + PENALTY * np.eye(len(targets)), overwrite_a=True, check_finite=False)
    dual = inverse @ targets
    held_out = targets - dual / inverse.diagonal()[:, None]
    return Ridge((rows.T @ dual).astype(np.float32), held_out.astype(np.float32))


def _solve_by_folds(features: csr_array, targets: Singles) -> Ridge:
    """Conjugate gradients, whose cost is linear in the cases. The weights are the mean of the folds' weights.

    All folds are solved side by side, as columns, because reading the features costs more than the arithmetic.
    """
    cases, options = targets.shape
    folds = np.random.default_rng(0).permutation(cases) % _FOLDS
    inside = np.repeat(folds[:, None] != np.arange(_FOLDS), options, axis=1)
    scale = 1 / (features.power(2).sum(axis=0)[:, None] + np.float32(PENALTY))

    residual = features.T @ (np.tile(targets, _FOLDS) * inside)
    weights, direction = np.zeros_like(residual), residual * scale
    size = _dots(residual, direction)
    for _ in range(_STEPS):
        image = features.T @ ((features @ direction) * inside) + PENALTY * direction
        length = size / _dots(direction, image)
        weights += length * direction
        residual -= length * image
        size, last_size = _dots(residual, residual * scale), size
        direction = residual * scale + size / last_size * direction

    held_out = (features @ weights).reshape(cases, _FOLDS, options)[np.arange(cases), folds]
    return Ridge(weights.reshape(-1, _FOLDS, options).mean(axis=1), held_out)


def _dots(these: Singles, those: Singles) -> Singles:
    """Column by column. Never zero, as it would be for an option with no label."""
    return np.asarray(np.einsum("ij,ij->j", these, those) + 1e-20, np.float32)
