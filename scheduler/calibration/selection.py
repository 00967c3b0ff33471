"""Choosing a map by out-of-fold loss, with the raw score as a candidate."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from scheduler.calibration import losses, methods
from scheduler.calibration.curve import Curve
from scheduler.calibration.shift import steady_window
from scheduler.calibration.tally import Floats, Ints, Tally, checked

FEWEST_OF_A_CLASS = 5
FOLDS = 10

Method = Literal["isotonic", "beta"]
Fit = Callable[[Tally], Curve]

CANDIDATES: dict[str, dict[Method, Fit]] = {
    "auto": {"beta": methods.beta, "isotonic": methods.padded_isotonic},
    "isotonic": {"isotonic": methods.isotonic},
    "beta": {"beta": methods.beta},
}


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


def choose(scores: ArrayLike, labels: ArrayLike, method: Literal["auto"] | Method = "auto") -> Choice:
    """Fit a map to cases ordered oldest first. Only `auto` leaves out the cases from before a shift."""
    if method not in CANDIDATES:
        raise ValueError(f"The method must be one of {', '.join(CANDIDATES)}, not {method!r}.")
    scores, labels = checked(scores, labels)
    _require_both_classes(labels)
    total = len(scores)
    window = steady_window(scores, labels, FEWEST_OF_A_CLASS) if method == "auto" else total
    scores, labels = scores[-window:], labels[-window:]

    fits = CANDIDATES[method]
    predictions = {name: out_of_fold(fit, scores, labels) for name, fit in fits.items()}
    raw = _candidate("raw", scores, labels)
    fitted = {name: _candidate(name, p, labels) for name, p in predictions.items()}
    best = min(fitted, key=lambda name: fitted[name].brier)
    beats_raw = fitted[best].brier < raw.brier
    return Choice(
        curve=fits[best](Tally.of(scores, labels)),
        method=best,
        beats_raw=beats_raw,
        window=window,
        comparison=(raw, *fitted.values()),
        out_of_fold=predictions[best],
        reason=_reason(fitted[best], raw, beats_raw, total),
    )


def out_of_fold(fit: Fit, scores: Floats, labels: Ints) -> Floats:
    """Each case's probability under a curve fitted without it."""
    # Stratified folds would tell each curve the base rate of the cases it is judged on, and flatter it against raw.
    folds = np.random.default_rng(0).permutation(len(scores)) % FOLDS
    p = np.empty_like(scores)
    for fold in range(FOLDS):
        held = folds == fold
        p[held] = fit(Tally.of(scores[~held], labels[~held]))(scores[held])
    return p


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


def _reason(best: Candidate, raw: Candidate, beats_raw: bool, total: int) -> str:
    cases = f"{total:,} cases"
    if best.window < total:
        cases = f"the newest {best.window:,} of {cases}, as the relation between score and label shifted before them"
    return (
        f"The {best.name} map {'beat' if beats_raw else 'did not beat'} the raw score, with an out-of-fold "
        f"Brier loss of {best.brier:.4f} against {raw.brier:.4f} on {cases}."
    )
