"""Choosing a map by out-of-fold loss, with the raw score as a candidate."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from backscore.numerics.calibration import losses, methods
from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.drift import steady_window
from backscore.numerics.calibration.score_counts import Floats, Ints, ScoreCounts, checked

FEWEST_OF_A_CLASS = 5
FOLDS = 10
STANDARD_ERRORS_FOR_ISOTONIC = 2

Method = Literal["isotonic", "beta"]
Fit = Callable[[ScoreCounts], Curve]

FORCED: dict[Method, Fit] = {"isotonic": methods.isotonic, "beta": methods.beta}


class CannotFit(Exception):
    """The labels allow no map. The message says why."""


@dataclass(frozen=True)
class Candidate:
    """Mean out-of-fold losses on the newest `window` cases."""

    name: str
    window: int
    brier: float
    log_loss: float


@dataclass(frozen=True)
class Choice:
    """The best fitted map, which should be served only if it `beats_raw`."""

    curve: Curve
    method: Method
    beats_raw: bool
    window: int
    comparison: tuple[Candidate, ...]
    out_of_fold: Floats = field(compare=False, repr=False)
    reason: str


@dataclass(frozen=True)
class _Fitted:
    method: Method
    curve: Curve
    out_of_fold: Floats
    remark: str = ""


def choose(scores: ArrayLike, labels: ArrayLike, method: Literal["auto"] | Method = "auto") -> Choice:
    """Fit a map to cases ordered oldest first. Only `auto` leaves out the cases from before a shift."""
    if method != "auto" and method not in FORCED:
        raise ValueError(f"The method must be auto, isotonic or beta, not {method!r}.")
    scores, labels = checked(scores, labels)
    _require_both_classes(labels)
    total = len(scores)
    if method == "auto":
        window = steady_window(scores, labels, FEWEST_OF_A_CLASS)
        scores, labels = scores[-window:], labels[-window:]
        ranked = _best_first(scores, labels)
    else:
        ranked = [_fitted(method, FORCED[method], scores, labels)]

    best = ranked[0]
    raw = _candidate("raw", scores, labels)
    candidates = [_candidate(each.method, each.out_of_fold, labels) for each in ranked]
    # On few labels, log loss tells a better map from raw more reliably than Brier loss does.
    beats_raw = candidates[0].log_loss < raw.log_loss
    return Choice(
        curve=best.curve,
        method=best.method,
        beats_raw=beats_raw,
        window=len(scores),
        comparison=(raw, *candidates),
        out_of_fold=best.out_of_fold,
        reason=(
            f"The {best.method} map{best.remark} {'beat' if beats_raw else 'did not beat'} the raw score, with an "
            f"out-of-fold log loss of {candidates[0].log_loss:.4f} against {raw.log_loss:.4f} "
            f"on {_which_cases(len(scores), total)}."
        ),
    )


def out_of_fold(fit: Fit, scores: Floats, labels: Ints) -> Floats:
    """Each case's probability under a curve fitted without it."""
    # Stratified folds would tell each curve the base rate of the cases it is judged on, and flatter it against raw.
    folds = np.random.default_rng(0).permutation(len(scores)) % FOLDS
    p = np.empty_like(scores)
    for fold in range(FOLDS):
        held = folds == fold
        p[held] = fit(ScoreCounts.of(scores[~held], labels[~held]))(scores[held])
    return p


def _best_first(scores: Floats, labels: Ints) -> list[_Fitted]:
    """Beta, unless isotonic clearly explains some of what it misses; then as much of isotonic as helps.

    Taking whichever has the lower loss would often take isotonic by luck on few labels, and on many would waste the
    range in which a blend beats both.
    """
    beta = _fitted("beta", methods.beta, scores, labels)
    isotonic = _fitted("isotonic", methods.padded_isotonic, scores, labels)
    step = isotonic.out_of_fold - beta.out_of_fold
    gains = step * (labels - beta.out_of_fold)
    if gains.sum() <= STANDARD_ERRORS_FOR_ISOTONIC * np.linalg.norm(gains):
        return [beta, isotonic]
    share = min(round(float(gains.sum() / (step @ step)), 2), 1.0)
    blended = _Fitted(
        "isotonic",
        methods.blend(beta.curve, isotonic.curve, share),
        (1 - share) * beta.out_of_fold + share * isotonic.out_of_fold,
        remark=f" (smoothed with {1 - share:.0%} of the beta map)" if share < 1 else "",
    )
    return [blended, beta]


def _fitted(method: Method, fit: Fit, scores: Floats, labels: Ints) -> _Fitted:
    return _Fitted(method, fit(ScoreCounts.of(scores, labels)), out_of_fold(fit, scores, labels))


def _require_both_classes(labels: Ints) -> None:
    positives = int(labels.sum())
    negatives = len(labels) - positives
    if min(positives, negatives) < FEWEST_OF_A_CLASS:
        raise CannotFit(
            f"A map needs at least {FEWEST_OF_A_CLASS} positive and {FEWEST_OF_A_CLASS} negative labels, "
            f"and there are {positives:,} positive and {negatives:,} negative."
        )


def _candidate(name: str, p: Floats, labels: Ints) -> Candidate:
    return Candidate(name, len(p), float(losses.brier(p, labels).mean()), float(losses.log_loss(p, labels).mean()))


def _which_cases(window: int, total: int) -> str:
    if window == total:
        return f"{total:,} cases"
    return f"the newest {window:,} of {total:,} cases (the relation between score and label shifted before them)"
