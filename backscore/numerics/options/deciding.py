"""The thresholds that labels prove, for each option and for every precision that a user might ask for."""

from dataclasses import dataclass, replace
from itertools import takewhile, zip_longest

import numpy as np

from backscore.core.rounding import STEPS
from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.samples import Sample
from backscore.numerics.calibration.score_counts import Ints
from backscore.numerics.calibration.thresholds import for_precision

# A goal between two of these is held to the higher one.
PRECISIONS = (*(percent / 100 for percent in (*range(5, 50, 5), *range(50, 100))), 0.995, 0.999)


@dataclass(frozen=True)
class Proven:
    precision: float
    thresholds: tuple[float | None, ...]  # for each option, on its own probability; None where none is proven


@dataclass(frozen=True)
class Confused:
    truth: int
    best: int
    cases: int
    share: float


def for_options(sample: Sample, best: Ints, options: int) -> list[Proven]:
    """`sample` has the probability of each case's `best` option, and whether that is right."""
    return _by_precision([_option_thresholds(sample.subset(best == option)) for option in range(options)])


def for_no_and_yes(sample: Sample, curve: Curve | None) -> list[Proven]:
    """`sample` has the probability of yes, or the score from which `curve` gives it."""
    low, high = sample.doubt
    mirrored = replace(
        sample, p=1 - sample.p, labels=1 - sample.labels, spread=None, tilt=1 / sample.tilt, doubt=(1 / high, 1 / low)
    )
    mirrored_curve = curve and Curve(*(tuple(1 - value for value in knots[::-1]) for knots in (curve.x, curve.y)))
    # Where yes is rare, the clear noes would make up for saying no to likely yeses too.
    no = [max(threshold, 0.5) for threshold in _thresholds(mirrored, mirrored_curve)]
    return _by_precision([no, _thresholds(sample, curve)])


def confusion(sample: Sample, truths: Ints, best: Ints) -> list[Confused]:
    pairs, pair = np.unique(np.column_stack([truths, best]), axis=0, return_inverse=True)
    cases, shares = np.bincount(pair, sample.distinct), np.bincount(pair, sample.weights) / sample.weights.sum()
    return [
        Confused(*each) for each in zip(*pairs.T.tolist(), cases.astype(int).tolist(), shares.tolist(), strict=True)
    ]


def _option_thresholds(sample: Sample) -> list[float]:
    """Proven with each group of near-duplicates as one case, as far as the precision over all tickets bears that out.

    With its full weight, one form letter that is rightly routed would leave the proof worth a few dozen labels.
    """
    repeats = sample.variances / sample.weights**2
    distinct = replace(sample, weights=sample.weights / repeats, variances=sample.variances / repeats**2)
    thresholds: list[float] = []
    for precision, threshold in zip(PRECISIONS, _thresholds(distinct, None), strict=False):
        passing = sample.p >= threshold - 1 / STEPS**2
        if np.average(sample.labels[passing], weights=sample.weights[passing]) < precision:
            return thresholds + _thresholds(sample, None)[len(thresholds) :]
        thresholds.append(threshold)
    return thresholds


def _thresholds(sample: Sample, curve: Curve | None) -> list[float]:
    """One for each of the precisions, as far as they can be proven."""
    if not sample.labels.any():
        return []
    # Rounding down keeps each case on its side of every threshold that has four decimals.
    merged = replace(sample, p=np.floor(sample.p * STEPS + 1e-6) / STEPS).merged()
    found = takewhile(bool, (for_precision(merged, precision, curve) for precision in PRECISIONS))
    return [each.threshold for each in found if each]


def _by_precision(by_option: list[list[float]]) -> list[Proven]:
    return [Proven(*row) for row in zip(PRECISIONS, zip_longest(*by_option), strict=False)]
