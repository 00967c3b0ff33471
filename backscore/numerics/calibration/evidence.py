"""Judging a frozen map, and a choice question's picks, on cases that nothing was fitted on."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtrit
from sklearn.metrics import roc_auc_score

from backscore.numerics.calibration import losses
from backscore.numerics.calibration.samples import Sample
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
    """The cases with `low <= p < high`; the last bin includes 1. The two counts are of distinct labelled cases."""

    low: float
    high: float
    count: int
    positives: int
    mean_p: float
    observed: float
    observed_low: float
    observed_high: float
    share: float | None = None  # of the tickets that the labels stand for; not stored before 0.2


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


def evaluate(
    scores: ArrayLike,
    mapped: ArrayLike,
    labels: ArrayLike,
    fitted_range: tuple[float, float],
    weights: Floats | None = None,
    groups: Ints | None = None,
) -> Evidence:
    """Compare mapped with raw. Without `groups`, the intervals take the cases to be independent."""
    scores, labels = checked(scores, labels)
    mapped, labels = checked(mapped, labels)
    if len(labels) == 0:
        raise ValueError("There are no cases to evaluate.")
    brier_difference = paired_difference(losses.brier, scores, mapped, labels, weights, groups)
    log_loss_difference = paired_difference(losses.log_loss, scores, mapped, labels, weights, groups)
    raw = Sample.of(scores, labels, weights, groups)
    raw_bins, mapped_bins = reliability(raw), reliability(replace(raw, p=mapped))
    return Evidence(
        test_count=int(raw.distinct.sum()),
        test_positives=int(raw.distinct @ labels),
        raw_brier=float(np.average(losses.brier(scores, labels), weights=weights)),
        mapped_brier=float(np.average(losses.brier(mapped, labels), weights=weights)),
        raw_log_loss=float(np.average(losses.log_loss(scores, labels), weights=weights)),
        mapped_log_loss=float(np.average(losses.log_loss(mapped, labels), weights=weights)),
        brier_difference=brier_difference,
        log_loss_difference=log_loss_difference,
        raw_calibration_error=_calibration_error(raw_bins),
        mapped_calibration_error=_calibration_error(mapped_bins),
        raw_reliability=raw_bins,
        mapped_reliability=mapped_bins,
        raw_auc=_auc(scores, labels, weights),
        mapped_auc=_auc(mapped, labels, weights),
        ties_introduced=_newly_tied_cases(scores, mapped),
        outside_fitted_range=int(np.sum((scores < fitted_range[0]) | (scores > fitted_range[1]))),
        verdict=_verdict(brier_difference, log_loss_difference),
    )


def reliability(sample: Sample) -> tuple[Bin, ...]:
    """Ten bins of equal width, without the empty ones."""
    indexes = np.digitize(sample.p, np.arange(1, BINS) / BINS)
    bins = []
    for index in np.unique(indexes).tolist():
        inside = indexes == index
        bins.append(
            Bin(
                index / BINS,
                (index + 1) / BINS,
                int(sample.distinct[inside].sum()),
                int(sample.distinct[inside] @ sample.labels[inside]),
                float(np.average(sample.p[inside], weights=sample.weights[inside])),
                *sample.rate(inside),
                share=float(sample.weights[inside].sum() / sample.weights.sum()),
            )
        )
    return tuple(bins)


def choice_quality(
    picked: Sequence[str], truth: Sequence[str], options: Sequence[str], weights: Floats | None = None
) -> ChoiceQuality:
    """Shares are weighted and counts are not. Macro F1 is over the options that were picked or true at least once."""
    if len(picked) != len(truth) or len(truth) == 0:
        raise ValueError("There must be at least one case, and exactly one true option for each pick.")
    if unknown := {*picked, *truth} - {*options}:
        raise ValueError(f"Not among the options: {', '.join(sorted(unknown))}.")
    place = {option: index for index, option in enumerate(options)}
    cells = [place[true] * len(options) + place[pick] for true, pick in zip(truth, picked, strict=True)]
    cases, tickets = (np.bincount(cells, each, len(options) ** 2).reshape(len(options), -1) for each in (None, weights))
    right, picks, support = tickets.diagonal(), tickets.sum(axis=0), tickets.sum(axis=1)
    used = picks + support > 0
    return ChoiceQuality(
        accuracy=float(right.sum() / tickets.sum()),
        macro_f1=float(np.mean(2 * right[used] / (picks + support)[used])),
        per_option=tuple(
            OptionQuality(
                option,
                int(cases[index].sum()),
                precision=float(right[index] / picks[index]) if picks[index] else None,
                recall=float(right[index] / support[index]) if support[index] else None,
            )
            for option, index in place.items()
        ),
        confusion=tuple(map(tuple, cases.tolist())),
    )


def paired_difference(
    loss: Callable[[Floats, Ints], Floats],
    before: Floats,
    after: Floats,
    labels: Ints,
    weights: Floats | None = None,
    groups: Ints | None = None,
) -> Interval:
    """The mean change in loss, with a t interval over groups whose ends each allow for one more, most contrary case.

    A map often gains a little on many cases and loses much on a few. A small sample may hold none of the few, and
    the plain interval is then narrow and wrong.
    """
    observed = loss(after, labels) - loss(before, labels)
    possible = np.append(observed, loss(after, 1 - labels) - loss(before, 1 - labels))
    weights = np.ones(len(labels)) if weights is None else weights
    group = np.arange(len(labels)) if groups is None else np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(group, weights)
    means = np.bincount(group, weights * observed) / sizes
    padded_sizes = np.append(sizes, sizes.mean()) / (sizes.sum() + sizes.mean())
    degrees = sizes.sum() ** 2 / (sizes @ sizes)

    def upper_end(values: Floats, worst: float) -> float:
        padded = np.append(values, worst)
        mean = padded_sizes @ padded
        error = np.linalg.norm(padded_sizes * (padded - mean)) * np.sqrt(1 + 1 / degrees)
        return float(min(mean + stdtrit(degrees, 0.975) * error, worst))

    estimate = float(np.average(observed, weights=weights))
    return Interval(estimate, -upper_end(-means, -possible.min()), upper_end(means, possible.max()))


def cases_for_a_verdict(scores: Floats, mapped: Floats, weights: Floats) -> int | None:
    """About how many distinct cases like these would show a map to be better, if it is right. It needs no labels."""
    gains = (scores - mapped) ** 2
    gain = np.average(gains, weights=weights)
    if gain < 1e-9:
        return None
    # Were the map right, a case's change in Brier loss would vary with its score and with its label.
    variance = np.average((gains - gain) ** 2 + 4 * gains * mapped * (1 - mapped), weights=weights)
    worst = np.max(np.maximum(mapped**2 - scores**2, (1 - mapped) ** 2 - (1 - scores) ** 2))
    sizes = np.unique(np.geomspace(2, 10**7, 400).round())
    margins = stdtrit(sizes, 0.975) * np.sqrt((variance + (worst + gain) ** 2 / sizes) / sizes)
    enough = sizes[(worst - sizes * gain) / (sizes + 1) + margins < 0]
    return int(enough[0]) if len(enough) else None


def _verdict(brier: Interval, log_loss: Interval) -> Verdict:
    if brier.low > 0:
        return "worse"
    # Brier loss barely notices a map that is certain and wrong.
    if brier.high < 0 and log_loss.low <= 0:
        return "better"
    return "too few cases to tell"


def _calibration_error(bins: tuple[Bin, ...]) -> float:
    return sum((each.share or 0) * abs(each.observed - each.mean_p) for each in bins)


def _auc(p: Floats, labels: Ints, weights: Floats | None) -> float | None:
    return float(roc_auc_score(labels, p, sample_weight=weights)) if 0 < labels.sum() < len(labels) else None


def _newly_tied_cases(scores: Floats, mapped: Floats) -> int:
    """Cases that share their mapped value with a case of another score."""
    _, first, group = np.unique(mapped, return_index=True, return_inverse=True)
    return int(np.isin(group, group[scores != scores[first][group]]).sum())
