"""What acting on `p >= threshold` would catch and cost, over all tickets."""

import math
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from scipy.special import ndtri

from backscore.core.rounding import STEPS
from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.proportions import Mass, risk_of_less, share_interval, with_odds_times
from backscore.numerics.calibration.samples import Sample, Spread
from backscore.numerics.calibration.score_counts import POSSIBLE_SCORES, Floats, Ints, position

RISK = 0.05
# Programs may interpolate a map differently in the last digits, so a threshold keeps this far from any mapped value.
CLEARANCE = 1e-9
FEWEST_TO_JUDGE_A_CUT = 10

_NO_SPREAD = Spread(*np.zeros((6, 0)))
Estimate = tuple[float, float, float] | tuple[None, None, None]


@dataclass(frozen=True)
class Threshold:
    """Precision is None when no case passes, and recall when no case is positive."""

    threshold: float
    passed: int  # distinct labelled cases
    share: float  # of all tickets
    precision: float | None
    precision_low: float | None
    precision_high: float | None
    recall: float | None
    recall_low: float | None
    recall_high: float | None


@dataclass(frozen=True)
class Shortfall:
    """What to do about a precision that cannot be proven."""

    provable: float | None  # the highest that can be, in whole percent
    more_labels: int | None  # about how many would prove it; None when no threshold seems to reach it


def table(sample: Sample) -> tuple[Threshold, ...]:
    """Thresholds 0.05 to 0.95, with 95% intervals that hold for each row alone, not for the best-looking row."""
    # Rounding down keeps each case on its side of these thresholds, and leaves few rows.
    sample = replace(sample, p=np.floor(sample.p * 20 + CLEARANCE) / 20).merged()
    return tuple(outcome_at(step / 20, sample) for step in range(1, 20))


def for_precision(sample: Sample, target: float, curve: Curve | None = None) -> Threshold | None:
    """The lowest threshold on `curve(sample.p)` whose precision reaches `target` with 95% confidence.

    The curve may have been fitted on these labels: cuts are tested on the raw score, whose order owes nothing to
    them. Each end of the result's intervals is a one-sided 95% bound.
    """
    if not 0 < target <= 1:
        raise ValueError("The precision must be above 0 and at most 1.")
    if target == 1 or not sample.labels.any():
        return None
    cuts = _Cuts.of(sample)
    served = POSSIBLE_SCORES if curve is None else curve(POSSIBLE_SCORES)
    # A threshold can only part two scores between which the curve rises.
    rises = np.flatnonzero(np.diff(served, prepend=-1) > 4 * CLEARANCE)
    plateau_starts = rises[np.searchsorted(rises, cuts.steps, side="right") - 1]
    for cut in _proven(cuts, with_odds_times(target, 1 / sample.doubt[0])):
        start = plateau_starts[cut]
        if cut + 1 < len(plateau_starts) and start == plateau_starts[cut + 1]:
            continue
        if curve is None or start == 0:
            threshold = float(POSSIBLE_SCORES[start])
        else:
            threshold = _short_decimal(served[start - 1] + CLEARANCE, served[start] - CLEARANCE)
        found = outcome_at(threshold, sample if curve is None else _through(curve, sample), confidence=1 - 2 * RISK)
        if (found.precision_low or 0) >= target - CLEARANCE:  # tickets that no label reaches may pass too
            return found
    return None


def shortfall(sample: Sample, target: float, curve: Curve | None = None) -> Shortfall:
    """For a `target` that `for_precision` cannot prove. Further labels are taken to be like the present ones."""
    if not sample.labels.any():
        return Shortfall(None, None)
    percents = range(math.ceil(target * 100) - 1, 0, -1)
    provable = next((each / 100 for each in percents if for_precision(sample, each / 100, curve)), None)
    cuts = _Cuts.of(sample)
    hits, misses = np.asarray(cuts.hits.total), np.asarray(cuts.misses.total)
    # Half a miss is added, or a short lucky run at the top would promise too much.
    surplus = hits / (hits + misses + np.asarray(cuts.misses.next_weight) / 2) - target
    hopeful = (surplus > 0) & (cuts.sizes >= FEWEST_TO_JUDGE_A_CUT)
    if target == 1 or not hopeful.any():
        return Shortfall(provable, None)
    # An even chance of passing the test, at the share of the risk that one starting point gets.
    needed = ndtri(RISK / 4) ** 2 * target * (1 - target) / surplus[hopeful] ** 2
    growth = max(float(np.min(needed / cuts.sizes[hopeful])), 1.25)
    return Shortfall(provable, round(float(f"{(growth - 1) * sample.distinct.sum():.2g}")))


def cheapest(sample: Sample, cost_fp: float, cost_fn: float) -> tuple[Threshold, float]:
    """The threshold of at most four decimals that costs least on these cases, and that mean cost a case.

    The cost is a minimum, so new cases will cost a little more. A threshold above 1 means: never act.
    """
    if not (cost_fp >= 0 and cost_fn >= 0 and 0 < cost_fp + cost_fn < math.inf):
        raise ValueError("The costs must be finite, not negative, and not both zero.")
    if len(sample.p) == 0:
        raise ValueError("There are no cases to choose a threshold on.")
    spread = sample.spread or _NO_SPREAD
    candidates = np.arange(STEPS + 2) / STEPS
    first_failed = np.searchsorted(candidates, np.append(sample.p, spread.p), side="right")
    tickets = np.append(sample.weights, spread.unreached)
    positives = np.append(sample.weights * sample.labels, spread.expected)
    missed, spared = (
        np.bincount(first_failed, each, len(candidates)).cumsum() for each in (positives, tickets - positives)
    )
    costs = (cost_fp * (spared[-1] - spared) + cost_fn * missed) / tickets.sum()
    tied = candidates[np.isclose(costs, costs.min(), rtol=1e-12, atol=0)].tolist()
    best_if_calibrated = cost_fp / (cost_fp + cost_fn)
    threshold = min(tied, key=lambda each: (len(repr(each)), abs(each - best_if_calibrated)))
    return outcome_at(threshold, sample), float(costs.min())


def outcome_at(threshold: float, sample: Sample, confidence: float = 0.95) -> Threshold:
    passing = sample.p >= threshold
    if sample.spread:
        share = float(np.average(sample.spread.p >= threshold, weights=sample.spread.tickets))
    else:
        share = float(np.average(passing, weights=sample.weights)) if len(passing) else 0.0
    return Threshold(
        threshold,
        int(sample.distinct[passing].sum()),
        share,
        *_precision(threshold, sample, confidence),
        *_recall(threshold, sample, confidence),
    )


def _precision(threshold: float, sample: Sample, confidence: float) -> Estimate:
    passing, spread = sample.p >= threshold, sample.spread or _NO_SPREAD
    beyond = spread.p >= threshold
    reached = sample.weights[passing].sum()
    tickets = reached + spread.unreached[beyond].sum()
    if not tickets:
        return None, None, None
    rate, low, high = sample.rate(passing, confidence) if reached else (0, 0, 0)
    return (
        float((rate * reached + spread.expected[beyond].sum()) / tickets),
        float((low * reached + spread.fewest[beyond].sum()) / tickets),
        float((high * reached + spread.most[beyond].sum()) / tickets),
    )


def _recall(threshold: float, sample: Sample, confidence: float) -> Estimate:
    if not sample.labels.any():
        return None, None, None
    passing, spread = sample.p >= threshold, sample.spread or _NO_SPREAD
    caught, missed = sample.mass(passing, 1), sample.mass(~passing, 1)
    positives = float(sample.weights @ sample.labels)
    low, high = share_interval(caught, missed, confidence)

    def with_unreached(recall: float, if_passing: Floats, if_not: Floats) -> float:
        more_caught, more_missed = if_passing[spread.p >= threshold].sum(), if_not[spread.p < threshold].sum()
        return float((recall * positives + more_caught) / (positives + more_caught + more_missed))

    return (
        with_unreached(float(np.divide(caught.total, positives)), spread.expected, spread.expected),
        with_unreached(low, spread.fewest, spread.most),
        with_unreached(high, spread.most, spread.fewest),
    )


def _through(curve: Curve, sample: Sample) -> Sample:
    return replace(sample, p=curve(sample.p), spread=sample.spread and replace(sample.spread, p=curve(sample.spread.p)))


@dataclass(frozen=True)
class _Cuts:
    """What passes each score that occurs, from the highest down."""

    steps: Ints
    hits: Mass
    misses: Mass
    distinct: Floats
    sizes: Floats  # the number of equally weighted cases that would tell as much

    @classmethod
    def of(cls, sample: Sample) -> "_Cuts":
        steps, cut = np.unique(-position(sample.p), return_inverse=True)

        def passing(values: Floats) -> Floats:
            return np.bincount(cut, values).cumsum()

        def mass(label: int) -> Mass:
            matching = sample.labels == label
            next_weight = passing(sample.variances_as(label)) / passing(sample.weights)
            return Mass(passing(sample.weights * matching), passing(sample.variances * matching), next_weight)

        sizes = passing(sample.weights) ** 2 / passing(sample.variances)
        return cls(-steps, mass(1), mass(0), passing(sample.distinct.astype(np.float64)), sizes)


def _proven(cuts: _Cuts, target: float) -> list[int]:
    """The cuts, lowest score first, at which precision exceeds `target`, all at once with 95% confidence.

    Testing from the top score down until the first failure needs no correction for the search, but would mostly
    stop at once for lack of cases. So the risk is shared among several starting points, and a run that reaches the
    next one adds its share to it (the fallback procedure).
    """
    sizes, hits = cuts.distinct, np.asarray(cuts.hits.total)
    most = np.interp(hits[-1] / target, hits + np.asarray(cuts.misses.total), sizes)
    starts = np.searchsorted(sizes, _starting_sizes(float(most), target))
    firsts, shares = np.unique(np.minimum(starts, len(sizes) - 1), return_counts=True)
    p_values = risk_of_less(cuts.hits, cuts.misses, target)
    proven: list[int] = []
    level = 0.0
    for first, end, share in zip(firsts, [*firsts[1:], len(sizes)], shares, strict=True):
        level += share * RISK / len(starts)
        failures = np.flatnonzero(p_values[first:end] > level)
        proven += range(first, first + failures[0] if len(failures) else end)
        level *= not len(failures)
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
