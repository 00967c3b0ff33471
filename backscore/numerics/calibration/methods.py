"""The ways to fit a curve to counts of labels."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq, isotonic_regression, minimize
from scipy.special import expit, logit

from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.score_counts import HALF_STEP, POSSIBLE_SCORES, Floats, ScoreCounts, off_the_ends

# Beta calibration is logit(p) = a ln(s) - b ln(1 - s) + c.
IDENTITY = np.array([1.0, 1.0, 0.0])
# A normal prior around the identity, on the mean slope, the gap between the two slopes and the offset.
PRIOR_AXES = np.array([[0.5, 0.5, 0.0], [1.0, -1.0, 0.0], [0.0, 0.0, 1.0]])
PRIOR_DEVIATIONS = np.array([0.4, 0.7, 1.5])
PRIOR_PRECISION = PRIOR_AXES.T @ np.diag(PRIOR_DEVIATIONS**-2) @ PRIOR_AXES

KNOT_SPACING_IN_LOG_ODDS = 0.125
# The standard deviation, in log odds, of how far a fitted curve's level is expected to be off.
LEVEL_DEVIATION = 1.0
_NEARLY_ZERO = 1e-12


def isotonic(counts: ScoreCounts) -> Curve:
    """scikit-learn's isotonic regression. It needs many labels, and often outputs exactly 0 or 1."""
    from sklearn.isotonic import IsotonicRegression  # slow to load, and no other method needs it

    model = IsotonicRegression(y_min=0, y_max=1, increasing=True, out_of_bounds="clip")
    model.fit(counts.scores, counts.positives / counts.cases, sample_weight=counts.cases)
    return _through(model.X_thresholds_, model.y_thresholds_)


def padded_isotonic(counts: ScoreCounts) -> Curve:
    """Isotonic regression with one contrary case at each end, where a short run would give exactly 0 or 1."""
    cases, positives = counts.cases.copy(), counts.positives.copy()
    cases[0] += 1
    positives[0] += 1
    cases[-1] += 1
    fitted = isotonic_regression(positives / cases, weights=cases)
    plateau_ends = np.union1d(fitted.blocks[:-1], fitted.blocks[1:] - 1)
    return _through(counts.scores[plateau_ends], np.clip(fitted.x[plateau_ends], 0, 1))


def beta(counts: ScoreCounts) -> Curve:
    """Beta calibration with a weak pull toward the identity. It needs few labels, but cannot follow a step."""
    features = _beta_features(counts.scores)
    total = counts.cases.sum()

    def loss_and_gradient(weights: Floats) -> tuple[float, Floats]:
        log_odds = features @ weights
        pull = PRIOR_PRECISION @ (weights - IDENTITY)
        loss = counts.cases @ np.logaddexp(0, log_odds) - counts.positives @ log_odds + pull @ (weights - IDENTITY) / 2
        gradient = (counts.cases * expit(log_odds) - counts.positives) @ features + pull
        return loss / total, gradient / total

    weights = minimize(
        loss_and_gradient,
        IDENTITY,
        jac=True,
        method="L-BFGS-B",
        bounds=[(0, None), (0, None), (None, None)],
        options={"ftol": 1e-12, "gtol": 1e-8},
    ).x
    # Squeezing, unlike clipping, keeps the order of the most extreme scores.
    p = HALF_STEP + (1 - 2 * HALF_STEP) * expit(_POSSIBLE_FEATURES @ weights)
    knots = _EVENLY_SPACED_SCORES | _evenly_spaced(p)
    return _through(POSSIBLE_SCORES[knots], p[knots])


def levelled(curve: Curve, counts: ScoreCounts) -> Curve:
    """The curve, raised or lowered in log odds until it expects about as many positives as the counts hold."""
    log_odds = logit(off_the_ends(curve(counts.scores)))

    def surplus(offset: float) -> float:
        return float(counts.cases @ expit(log_odds + offset) - counts.positives.sum() + offset / LEVEL_DEVIATION**2)

    offset = brentq(surplus, -30, 30, xtol=1e-9)
    p = expit(logit(np.clip(curve.y, _NEARLY_ZERO, 1 - _NEARLY_ZERO)) + offset)
    return _through(np.array(curve.x), HALF_STEP + (1 - 2 * HALF_STEP) * p)


def blend(first: Curve, second: Curve, share_of_second: float) -> Curve:
    x = np.union1d(first.x, second.x) if share_of_second < 1 else np.array(second.x)
    return _through(x, (1 - share_of_second) * first(x) + share_of_second * second(x))


def _beta_features(scores: Floats) -> Floats:
    scores = off_the_ends(scores)
    return np.column_stack([np.log(scores), -np.log1p(-scores), np.ones_like(scores)])


def _evenly_spaced(p: Floats) -> NDArray[np.bool_]:
    """Mark both ends, and wherever ascending `p` has moved on by one spacing."""
    rungs = np.floor(logit(off_the_ends(p)) / KNOT_SPACING_IN_LOG_ODDS)
    return np.concatenate([[True], np.diff(rungs[:-1]) > 0, [True]])


def _through(x: Floats, y: Floats) -> Curve:
    # Rounding can leave a flat stretch falling by one unit in the last place.
    return Curve(tuple(x.tolist()), tuple(np.maximum.accumulate(y).tolist()))


_POSSIBLE_FEATURES = _beta_features(POSSIBLE_SCORES)
_EVENLY_SPACED_SCORES = _evenly_spaced(POSSIBLE_SCORES)
