"""What acting on `p >= threshold` would catch and cost."""

import math
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binom

from backscore.core.rounding import STEPS
from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.proportions import share_with_interval
from backscore.numerics.calibration.score_counts import POSSIBLE_SCORES, Floats, Ints, ScoreCounts, checked, position

RISK = 0.05
# Programs may interpolate a map differently in the last digits, so a threshold keeps this far from any mapped value.
CLEARANCE = 1e-9


@dataclass(frozen=True)
class Threshold:
    """Precision is None when no case passes, and recall when no case is positive."""

    threshold: float
    passed: int
    share: float
    precision: float | None
    precision_low: float | None
    precision_high: float | None
    recall: float | None
    recall_low: float | None
    recall_high: float | None


def table(p: ArrayLike, labels: ArrayLike) -> tuple[Threshold, ...]:
    """Thresholds 0.05 to 0.95, with 95% intervals that hold for each row alone, not for the best-looking row."""
    p, labels = checked(p, labels)
    return tuple(_outcome(step / 20, p, labels) for step in range(1, 20))


def for_precision(scores: ArrayLike, labels: ArrayLike, target: float, curve: Curve | None) -> Threshold | None:
    """The lowest threshold on the served probability whose precision reaches `target` with 95% confidence.

    The curve may have been fitted on these labels: cuts are tested on the raw score, whose order owes nothing to
    them. Each end of the result's intervals is a one-sided 95% bound.
    """
    if not 0 < target <= 1:
        raise ValueError("The precision must be above 0 and at most 1.")
    scores, labels = checked(scores, labels)
    if target == 1 or not labels.any():
        return None
    counts = ScoreCounts.of(scores, labels)
    served = POSSIBLE_SCORES if curve is None else curve(POSSIBLE_SCORES)
    # A threshold can only part two scores between which the curve rises.
    rises = np.flatnonzero(np.diff(served, prepend=-1) > 4 * CLEARANCE)
    seen = position(counts.scores)
    plateau_starts = rises[np.searchsorted(rises, seen, side="right") - 1]
    for cut in _proven_cuts(counts, target):
        if cut > 0 and plateau_starts[cut] == plateau_starts[cut - 1]:
            continue
        start = plateau_starts[cut]
        if curve is None or start == 0:
            threshold = float(POSSIBLE_SCORES[start])
        else:
            threshold = _short_decimal(served[start - 1] + CLEARANCE, served[start] - CLEARANCE)
        return _outcome(threshold, served[position(scores)], labels, confidence=1 - 2 * RISK)
    return None


def cheapest(p: ArrayLike, labels: ArrayLike, cost_fp: float, cost_fn: float) -> tuple[Threshold, float]:
    """The threshold of at most four decimals that costs least on these cases, and that mean cost a case.

    The cost is a minimum, so new cases will cost a little more. A threshold above 1 means: never act.
    """
    if not (cost_fp >= 0 and cost_fn >= 0 and 0 < cost_fp + cost_fn < math.inf):
        raise ValueError("The costs must be finite, not negative, and not both zero.")
    p, labels = checked(p, labels)
    if len(p) == 0:
        raise ValueError("There are no cases to choose a threshold on.")
    candidates = np.arange(STEPS + 2) / STEPS
    negatives, positives = np.sort(p[labels == 0]), np.sort(p[labels == 1])
    false_positives = len(negatives) - np.searchsorted(negatives, candidates)
    false_negatives = np.searchsorted(positives, candidates)
    costs = cost_fp * (false_positives / len(p)) + cost_fn * (false_negatives / len(p))
    tied = candidates[np.isclose(costs, costs.min(), rtol=1e-12, atol=0)].tolist()
    best_if_calibrated = cost_fp / (cost_fp + cost_fn)
    threshold = min(tied, key=lambda each: (len(repr(each)), abs(each - best_if_calibrated)))
    return _outcome(threshold, p, labels), float(costs.min())


def _proven_cuts(counts: ScoreCounts, target: float) -> list[int]:
    """Ascending indexes into the counts from which on precision exceeds `target`, all at once with 95% confidence.

    Testing from the top score down until the first failure needs no correction for the search, but would mostly
    stop at once for lack of cases. So the risk is shared among several starting points, and a run that reaches the
    next one adds its share to it (the fallback procedure).
    """
    passed, hits = np.cumsum(counts.cases[::-1]), np.cumsum(counts.positives[::-1])
    p_values = binom.sf(hits - 1, passed, target)
    starts = np.searchsorted(passed, _starting_sizes(min(float(hits[-1]) / target, passed[-1]), target))
    shares = np.bincount(np.minimum(starts, len(passed) - 1), minlength=len(passed)) * RISK / len(starts)
    proven, level = [], 0.0
    for from_top, (p_value, share) in enumerate(zip(p_values, shares, strict=True)):
        level += share
        if level > 0 and p_value <= level:
            proven.append(len(passed) - 1 - from_top)
        else:
            level = 0.0
    return proven[::-1]


def _starting_sizes(most: float, target: float) -> list[int]:
    """Counts of cases, doubling from the fewest that could prove the target to the `most` that could meet it."""
    for starts in count(1):
        fewest = math.ceil(math.log(RISK / starts) / math.log(target))
        if fewest * 2**starts > most:
            break
    return [fewest * 2**doublings for doublings in range(starts)]


def _short_decimal(above: float, at_most: float) -> float:
    floors = (math.floor(at_most * 10**digits) / 10**digits for digits in count(1))
    return float(next(floor for floor in floors if floor > above))


def _outcome(threshold: float, p: Floats, labels: Ints, confidence: float = 0.95) -> Threshold:
    passing = labels[p >= threshold]
    hits = int(passing.sum())
    return Threshold(
        threshold,
        len(passing),
        len(passing) / max(len(p), 1),
        *share_with_interval(hits, len(passing), confidence),
        *share_with_interval(hits, int(labels.sum()), confidence),
    )
