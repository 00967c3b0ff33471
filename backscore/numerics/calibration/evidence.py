"""Judging a frozen map, and a choice question's picks, on cases that nothing was fitted on."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from sklearn.metrics import roc_auc_score

from backscore.numerics.calibration import losses, proportions
from backscore.numerics.calibration.score_counts import Floats, Ints, checked

BINS = 10

Verdict = Literal["better", "worse", "too few cases to tell"]


@dataclass(frozen=True)
class Interval:
    """An estimate with its 95% interval."""

    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Bin:
    """The cases with `low <= p < high`; the last bin includes 1."""

    low: float
    high: float
    count: int
    positives: int
    mean_p: float
    observed: float
    observed_low: float
    observed_high: float


@dataclass(frozen=True)
class Evidence:
    """Differences are mapped minus raw, so below zero is better. An AUC needs both classes."""

    test_count: int
    test_positives: int
    raw_brier: float
    mapped_brier: float
    raw_log_loss: float
    mapped_log_loss: float
    brier_difference: Interval
    log_loss_difference: Interval
    raw_calibration_error: float
    mapped_calibration_error: float
    raw_reliability: tuple[Bin, ...]
    mapped_reliability: tuple[Bin, ...]
    raw_auc: float | None
    mapped_auc: float | None
    ties_introduced: int
    outside_fitted_range: int
    verdict: Verdict


@dataclass(frozen=True)
class OptionQuality:
    """Precision is None for an option that was never picked, and recall for one that was never true."""

    option: str
    support: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class ChoiceQuality:
    """`confusion` has a row for each true option and a column for each picked one, in the options' order."""

    accuracy: float
    macro_f1: float
    per_option: tuple[OptionQuality, ...]
    confusion: tuple[tuple[int, ...], ...]


def evaluate(scores: ArrayLike, mapped: ArrayLike, labels: ArrayLike, fitted_range: tuple[float, float]) -> Evidence:
    """Compare mapped with raw. The intervals assume independent cases, so repeats make them too narrow."""
    scores, labels = checked(scores, labels)
    mapped, labels = checked(mapped, labels)
    if len(labels) == 0:
        raise ValueError("There are no cases to evaluate.")
    brier_difference = _difference(losses.brier, scores, mapped, labels)
    log_loss_difference = _difference(losses.log_loss, scores, mapped, labels)
    raw_bins, mapped_bins = reliability(scores, labels), reliability(mapped, labels)
    return Evidence(
        test_count=len(labels),
        test_positives=int(labels.sum()),
        raw_brier=float(losses.brier(scores, labels).mean()),
        mapped_brier=float(losses.brier(mapped, labels).mean()),
        raw_log_loss=float(losses.log_loss(scores, labels).mean()),
        mapped_log_loss=float(losses.log_loss(mapped, labels).mean()),
        brier_difference=brier_difference,
        log_loss_difference=log_loss_difference,
        raw_calibration_error=_calibration_error(raw_bins),
        mapped_calibration_error=_calibration_error(mapped_bins),
        raw_reliability=raw_bins,
        mapped_reliability=mapped_bins,
        raw_auc=_auc(scores, labels),
        mapped_auc=_auc(mapped, labels),
        ties_introduced=_newly_tied_cases(scores, mapped),
        outside_fitted_range=int(np.sum((scores < fitted_range[0]) | (scores > fitted_range[1]))),
        verdict=_verdict(brier_difference, log_loss_difference),
    )


def reliability(p: ArrayLike, labels: ArrayLike) -> tuple[Bin, ...]:
    """Ten bins of equal width, without the empty ones."""
    p, labels = checked(p, labels)
    indexes = np.digitize(p, np.arange(1, BINS) / BINS)
    bins = []
    for index in np.unique(indexes).tolist():
        inside = indexes == index
        count, positives = int(inside.sum()), int(labels[inside].sum())
        bins.append(
            Bin(
                index / BINS,
                (index + 1) / BINS,
                count,
                positives,
                float(p[inside].mean()),
                positives / count,
                *proportions.interval(positives, count),
            )
        )
    return tuple(bins)


def choice_quality(picked: Sequence[str], truth: Sequence[str], options: Sequence[str]) -> ChoiceQuality:
    """Macro F1 is the mean over the options that were picked or true at least once."""
    if len(picked) != len(truth) or len(truth) == 0:
        raise ValueError("There must be at least one case, and exactly one true option for each pick.")
    if unknown := {*picked, *truth} - {*options}:
        raise ValueError(f"Not among the options: {', '.join(sorted(unknown))}.")
    pairs, picks, support = Counter(zip(truth, picked, strict=True)), Counter(picked), Counter(truth)
    right = {option: pairs[option, option] for option in options}
    f1 = [2 * right[option] / uses for option in options if (uses := picks[option] + support[option])]
    return ChoiceQuality(
        accuracy=sum(right.values()) / len(truth),
        macro_f1=sum(f1) / len(f1),
        per_option=tuple(
            OptionQuality(
                option,
                support[option],
                precision=right[option] / picks[option] if picks[option] else None,
                recall=right[option] / support[option] if support[option] else None,
            )
            for option in options
        ),
        confusion=tuple(tuple(pairs[true, pick] for pick in options) for true in options),
    )


def _difference(loss: Callable[[Floats, Ints], Floats], scores: Floats, mapped: Floats, labels: Ints) -> Interval:
    """A paired t interval whose ends each allow for one more case, the most contrary that these scores could give.

    A map often gains a little on many cases and loses much on a few. A small sample may hold none of the few, and
    the plain interval is then narrow and wrong.
    """
    observed = loss(mapped, labels) - loss(scores, labels)
    possible = np.append(observed, loss(mapped, 1 - labels) - loss(scores, 1 - labels))

    def upper_end(values: Floats, worst: float) -> float:
        padded = np.append(values, worst)
        margin = stdtrit(len(values), 0.975) * padded.std(ddof=1) / np.sqrt(len(padded))
        return float(min(padded.mean() + margin, worst))

    return Interval(float(observed.mean()), -upper_end(-observed, -possible.min()), upper_end(observed, possible.max()))


def _verdict(brier: Interval, log_loss: Interval) -> Verdict:
    if brier.low > 0:
        return "worse"
    # Brier loss barely notices a map that is certain and wrong.
    if brier.high < 0 and log_loss.low <= 0:
        return "better"
    return "too few cases to tell"


def _calibration_error(bins: tuple[Bin, ...]) -> float:
    return sum(each.count * abs(each.observed - each.mean_p) for each in bins) / sum(each.count for each in bins)


def _auc(p: Floats, labels: Ints) -> float | None:
    return float(roc_auc_score(labels, p)) if 0 < labels.sum() < len(labels) else None


def _newly_tied_cases(scores: Floats, mapped: Floats) -> int:
    """Cases that share their mapped value with a case of another score."""
    _, first, group = np.unique(mapped, return_index=True, return_inverse=True)
    return int(np.isin(group, group[scores != scores[first][group]]).sum())
