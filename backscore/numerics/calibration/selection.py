"""Choosing a map by out-of-fold loss, with the raw score as a candidate."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from backscore.numerics.calibration import losses, methods
from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.score_counts import Floats, Ints, Mask, ScoreCounts, checked
from backscore.numerics.calibration.weights import as_labels, damping, evened

FEWEST_LABELS = 10
FEWEST_OF_A_CLASS = 5  # for isotonic regression, which has no prior to fall back on
FOLDS = 10
STANDARD_ERRORS_FOR_ISOTONIC = 3

Method = Literal["isotonic", "beta"]


class CannotFit(Exception):
    """The labels allow no map. The message says why."""


@dataclass(frozen=True)
class FitCases:
    """Labelled cases as a fit takes them. Both kinds of weight add up to the number of labels that they are worth."""

    scores: Floats
    labels: Ints
    groups: Ints  # near-duplicates, numbered from 0 in the order of their first case
    level_weights: Floats  # in proportion to all tickets, short of a huge template
    shape_weights: Floats

    @classmethod
    def of(
        cls, scores: ArrayLike, labels: ArrayLike, weights: Floats | None = None, groups: Ints | None = None
    ) -> Self:
        scores, labels = checked(scores, labels)
        _, first, group = np.unique(np.arange(len(scores)) if groups is None else groups, True, True)
        group = np.argsort(np.argsort(first))[group]
        weights = np.ones(len(scores)) if weights is None else weights
        counts = damping(weights, group)
        level, shape = (as_labels(each, group) for each in (weights * counts, evened(weights, scores, counts)))
        return cls(scores, labels, group, level, shape)

    @property
    def folds(self) -> Ints:
        # Stratified folds would tell each curve the base rate of the cases it is judged on, and flatter it against raw.
        return np.asarray(np.random.default_rng(0).permutation(self.distinct_count) % FOLDS)[self.groups]

    @property
    def distinct_count(self) -> int:
        return int(self.groups.max(initial=-1)) + 1

    def counts(self, weights: Floats, rows: Mask | slice = slice(None)) -> ScoreCounts:
        return ScoreCounts.of(self.scores[rows], self.labels[rows], weights[rows])

    def curve(self, method: Callable[[ScoreCounts], Curve], rows: Mask | slice = slice(None)) -> Curve:
        """Its shape comes from where the labels are, and its level from where the tickets are."""
        shape = method(self.counts(self.shape_weights, rows))
        if method is methods.isotonic:
            return shape
        # Weights that are light where labels vary most tell the level better than their effective count suggests.
        p, weights = shape(self.scores[rows]), self.level_weights[rows]
        deviations = weights * np.sqrt(p * (1 - p))
        worth = weights @ (p * (1 - p)) / np.sum(np.bincount(self.groups[rows], deviations) ** 2)
        return methods.levelled(shape, self.counts(worth * self.level_weights, rows))

    def out_of_fold(self, method: Callable[[ScoreCounts], Curve]) -> Floats:
        """Each case's probability under a curve fitted without its group."""
        p, folds = np.empty_like(self.scores), self.folds
        for fold in range(FOLDS):
            held = folds == fold
            p[held] = self.curve(method, ~held)(self.scores[held])
        return p


@dataclass(frozen=True)
class Candidate:
    """Mean out-of-fold losses on `window` distinct cases."""

    name: str
    window: int
    brier: float
    log_loss: float


@dataclass(frozen=True)
class FittedMap:
    """The best curve, which should be served only if it `beats_raw`."""

    curve: Curve
    method: Method | Literal["options"]
    beats_raw: bool
    comparison: tuple[Candidate, ...]
    out_of_fold: Floats = field(compare=False, repr=False)
    reason: str


@dataclass(frozen=True)
class _Entrant:
    method: Method
    curve: Curve
    out_of_fold: Floats
    remark: str = ""


def choose(cases: FitCases, method: Literal["auto"] | Method = "auto") -> FittedMap:
    """`isotonic` is scikit-learn's and nothing more, so give it distinct cases and no weights."""
    if method not in ("auto", "beta", "isotonic"):
        raise ValueError(f"The method must be auto, isotonic or beta, not {method!r}.")
    _require_enough(cases, method)
    if method == "auto":
        ranked = _best_first(cases)
    else:
        ranked = [_entrant(method, methods.beta if method == "beta" else methods.isotonic, cases)]

    best = ranked[0]
    raw = _candidate("raw", cases.scores, cases)
    candidates = [_candidate(each.method, each.out_of_fold, cases) for each in ranked]
    # On few labels, log loss tells a better map from raw more reliably than Brier loss does.
    beats_raw = candidates[0].log_loss < raw.log_loss
    return FittedMap(
        curve=best.curve,
        method=best.method,
        beats_raw=beats_raw,
        comparison=(raw, *candidates),
        out_of_fold=best.out_of_fold,
        reason=(
            f"The {best.method} map{best.remark} {'beat' if beats_raw else 'did not beat'} the raw score on "
            f"{cases.distinct_count:,} cases, each predicted from the others "
            f"(log loss {candidates[0].log_loss:.4f} against {raw.log_loss:.4f})."
        ),
    )


def _best_first(cases: FitCases) -> list[_Entrant]:
    """Beta, unless isotonic clearly explains some of what it misses; then as much of isotonic as helps.

    Taking whichever has the lower loss would often take isotonic by luck on few labels, and on many would waste the
    range in which a blend beats both.
    """
    beta = _entrant("beta", methods.beta, cases)
    isotonic = _entrant("isotonic", methods.padded_isotonic, cases)
    step = isotonic.out_of_fold - beta.out_of_fold
    gains = np.bincount(cases.groups, cases.shape_weights * step * (cases.labels - beta.out_of_fold))
    if gains.sum() <= STANDARD_ERRORS_FOR_ISOTONIC * np.linalg.norm(gains):
        return [beta, isotonic]
    share = min(round(float(gains.sum() / (cases.shape_weights @ step**2)), 2), 1.0)
    blended = _Entrant(
        "isotonic",
        methods.blend(beta.curve, isotonic.curve, share),
        (1 - share) * beta.out_of_fold + share * isotonic.out_of_fold,
        remark=f" (smoothed with {1 - share:.0%} of the beta map)" if share < 1 else "",
    )
    return [blended, beta]


def _entrant(name: Method, method: Callable[[ScoreCounts], Curve], cases: FitCases) -> _Entrant:
    return _Entrant(name, cases.curve(method), cases.out_of_fold(method))


def _require_enough(cases: FitCases, method: str) -> None:
    positives = int(cases.labels.sum())
    negatives = len(cases.labels) - positives
    if method == "isotonic" and min(positives, negatives) < FEWEST_OF_A_CLASS:
        raise CannotFit(
            f"An isotonic map needs at least {FEWEST_OF_A_CLASS} positive and {FEWEST_OF_A_CLASS} negative labels, "
            f"and there are {positives:,} positive and {negatives:,} negative."
        )
    if cases.distinct_count < FEWEST_LABELS:
        raise CannotFit(
            f"A map needs labels for at least {FEWEST_LABELS} different tickets, and has {cases.distinct_count}."
        )


def _candidate(name: str, p: Floats, cases: FitCases) -> Candidate:
    brier, log_loss = (
        float(np.average(loss(p, cases.labels), weights=cases.level_weights))
        for loss in (losses.brier, losses.log_loss)
    )
    return Candidate(name, cases.distinct_count, brier, log_loss)
