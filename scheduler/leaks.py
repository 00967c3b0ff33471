"""Finds columns that hand the model the label, such as a note written after the ticket was resolved."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.stats import hypergeom, rankdata

from scheduler.duplicates.words import hash_words

Finding = Literal["leak", "suspect", "clear", "unknown"]

_MIN_CASES_PER_LABEL = 5
_MAX_LABELS = 20
_MAX_CASES = 50_000
_MAX_ROWS, _MIN_ROWS, _MAX_CELLS = 4000, 300, 80_000
_MAX_CHARACTERS = 2000
_MIN_CHARACTERS, _TOTAL_CHARACTERS = 200, 16_000_000
_PERIODS = 5

_PREDICTS_AUC = 0.65
_GIVES_AWAY_AUC = 0.9
_STANDARD_ERRORS = 3
_MOSTLY_EMPTY = 0.5
_MENU_CHARACTERS = 100


@dataclass(frozen=True)
class ColumnAudit:
    column: str
    auc: float | None  # of this column alone on later cases, averaged over the labels; None if it cannot be measured
    filled_labelled: float | None
    filled_newest: float | None
    finding: Finding
    explanation: str


@dataclass(frozen=True)
class _Filling:
    filled: int
    total: int

    @property
    def share(self) -> float | None:
        return self.filled / self.total if self.total else None


@dataclass(frozen=True)
class _Evidence:
    auc: float | None
    words_predict: bool
    filling_predicts: bool
    gives_away: Literal["menu", "filling"] | None


def audit_columns(
    labelled: Mapping[str, Sequence[str]], labels: Sequence[str], newest: Mapping[str, Sequence[str]]
) -> tuple[ColumnAudit, ...]:
    """Audits each column of `labelled`, whose cases are distinct, oldest first and aligned with `labels`.

    `newest` holds the same columns for the newest unlabelled cases. Without them nothing can be found to be a leak.
    """
    for column, values in labelled.items():
        if len(values) != len(labels):
            raise ValueError(f"Column {column!r} has {len(values)} values for {len(labels)} labels.")
    row_limit = min(_MAX_ROWS, max(_MIN_ROWS, _MAX_CELLS // max(len(labelled), 1)))
    characters = min(_MAX_CHARACTERS, max(_MIN_CHARACTERS, _TOTAL_CHARACTERS // (row_limit * max(len(labelled), 1))))
    rows, has_label = _sample_by_label(labels, row_limit)
    return tuple(
        _judge(
            column,
            _gather_evidence([_shorten(values[row], characters) for row in rows], has_label) if rows else None,
            _filling(values, row_limit),
            _filling(newest.get(column, ()), row_limit),
        )
        for column, values in labelled.items()
    )


def could_leak(newest: Sequence[str]) -> bool:
    """Whether a column with these values in the newest cases is worth auditing for a leak."""
    share = _filling(newest, len(newest)).share
    return share is not None and share < _MOSTLY_EMPTY


def _judge(column: str, evidence: _Evidence | None, before: _Filling, now: _Filling) -> ColumnAudit:
    finding, explanation = _explain(evidence, before, now)
    return ColumnAudit(column, evidence.auc if evidence else None, before.share, now.share, finding, explanation)


def _explain(evidence: _Evidence | None, before: _Filling, now: _Filling) -> tuple[Finding, str]:
    if evidence is None:
        return "unknown", f"Too few labels to tell: it takes {_MIN_CASES_PER_LABEL} cases each of two different labels."
    predicts = evidence.words_predict or evidence.filling_predicts
    if predicts and _has_emptied(before, now):
        how = "Whether it is filled predicts" if evidence.filling_predicts else "Its words predict"
        return "leak", (
            f"{how} the label, and it is filled in {before.share:.0%} of labelled cases but {now.share:.0%} of the "
            "newest. It was probably written after the outcome was known, so a map fitted with it would not hold."
        )
    if evidence.gives_away:
        how = "Its few distinct values give" if evidence.gives_away == "menu" else "Whether it is filled gives"
        return "suspect", f"{how} the label away. Check that it is set before the outcome is known, and not from it."
    if evidence.auc is None:
        return "unknown", "Too few labels to tell: the older and the newer cases must both include different labels."
    if not predicts:
        return "clear", "No sign that it predicts the label alone."
    if not now.total:
        return "clear", "It predicts the label. There are no unlabelled cases to show whether new tickets have it too."
    return (
        "clear",
        f"It predicts the label, with no sign that it is written late: {now.share:.0%} of new cases have it.",
    )


def _has_emptied(before: _Filling, now: _Filling) -> bool:
    """Mostly empty in new cases, and emptier than in labelled ones by more than chance or a slow drift."""
    if before.share is None or now.share is None or now.share >= min(_MOSTLY_EMPTY, before.share * 2 / 3):
        return False
    return bool(hypergeom.cdf(now.filled, before.total + now.total, before.filled + now.filled, now.total) < 0.01)


def _sample(count: int, limit: int) -> list[int]:
    """Ascending positions: at random, since a stride can fall in step with the data, but the same each time."""
    if count <= limit:
        return list(range(count))
    return sorted(np.random.default_rng(0).choice(count, limit, replace=False).tolist())


def _sample_by_label(labels: Sequence[str], limit: int) -> tuple[list[int], NDArray[np.bool_]]:
    """Rows to learn from, favouring rare labels, and a column for each label that marks its rows. Empty if too few."""
    rows_of: dict[str, list[int]] = {}
    for row in _sample(len(labels), _MAX_CASES):
        rows_of.setdefault(labels[row], []).append(row)
    common = sorted(rows_of, key=lambda label: -len(rows_of[label]))[:_MAX_LABELS]
    common = [label for label in common if len(rows_of[label]) >= _MIN_CASES_PER_LABEL]
    if len(common) < 2:
        return [], np.empty((0, 0), np.bool_)
    rows: list[int] = []
    for done, label in enumerate(reversed(common)):
        quota = (limit - len(rows)) // (len(common) - done)
        rows += [rows_of[label][place] for place in _sample(len(rows_of[label]), quota)]
    rows.sort()
    return rows, np.array([common.index(labels[row]) for row in rows])[:, None] == np.arange(len(common))


def _filling(values: Sequence[str], limit: int) -> _Filling:
    rows = _sample(len(values), limit)
    return _Filling(sum(bool(values[row].strip()) for row in rows), len(rows))


def _shorten(value: str, characters: int) -> str:
    """Keeps both ends, because late notes are often appended."""
    value = value.strip()
    return value if len(value) <= characters else f"{value[: characters // 2]} {value[-characters // 2 :]}"


def _gather_evidence(values: Sequence[str], has_label: NDArray[np.bool_]) -> _Evidence:
    is_filled = np.array([bool(value) for value in values])
    if len(set(values)) == 1:
        return _Evidence(0.5, words_predict=False, filling_predicts=False, gives_away=None)
    periods = _score_later_periods(_features(values), has_label)
    auc, beats_chance = _rank(periods, has_label, np.ones(len(values), np.bool_))
    # A sparse column can tell everything about the few cases that have it and still rank the whole set badly.
    words_predict = beats_chance or (not is_filled.all() and _rank(periods, has_label, is_filled)[1])
    filling_predicts, filling_auc = _test_filling(is_filled, has_label)

    gives_away: Literal["menu", "filling"] | None = None
    if filling_predicts and filling_auc >= _GIVES_AWAY_AUC:
        gives_away = "filling"
    elif beats_chance and auc is not None and auc >= _GIVES_AWAY_AUC and _is_menu(values):
        gives_away = "menu"
    return _Evidence(auc, words_predict, filling_predicts, gives_away)


def _is_menu(values: Sequence[str]) -> bool:
    """Whether the values are mostly short and repeated, as when picked from a list and unlike a customer's prose."""
    counts = Counter(value for value in values if value)
    picked = sum(count for value, count in counts.items() if count > 1 and len(value) <= _MENU_CHARACTERS)
    return picked >= 0.8 * counts.total() and len(counts) <= counts.total() / 3


def _test_filling(is_filled: NDArray[np.bool_], has_label: NDArray[np.bool_]) -> tuple[bool, float]:
    """Whether merely being filled predicts some label, and its mean AUC. Nothing is fitted, so all cases count."""
    if is_filled.all():
        return False, 0.5
    cases, filled = has_label.sum(axis=0), has_label[is_filled].sum(axis=0)
    inside, outside = filled / cases, (is_filled.sum() - filled) / (len(is_filled) - cases)
    gap = np.abs(inside - outside)
    is_large = (gap / 2 + 0.5 >= _PREDICTS_AUC) | (np.maximum(inside, outside) > 3 * np.minimum(inside, outside))
    # Fisher's exact test, on the side on which each label deviates.
    matching = np.where(inside > outside, is_filled.sum(), (~is_filled).sum())
    observed = np.where(inside > outside, filled, cases - filled)
    chance = hypergeom.sf(observed[is_large] - 1, len(is_filled), matching[is_large], cases[is_large])
    return bool((chance < 0.002 / len(cases)).any()), float(gap.mean() / 2 + 0.5)


def _features(values: Sequence[str]) -> csr_array:
    """A unit-length row for each value: its words, and the value as a whole, which tells apart codes and blanks."""
    words = hash_words(values)
    vocabulary, word = np.unique(words.hashes, return_inverse=True)
    numbers: dict[str, int] = {}
    whole = [numbers.setdefault(value, len(vocabulary) + len(numbers)) for value in values]
    rows, columns = np.append(words.text, np.arange(len(values))), np.append(word, whole)
    features = csr_array((np.ones(len(rows)), (rows, columns)))
    lengths = np.diff(features.indptr)
    features.data = np.repeat(lengths**-0.5, lengths)
    return features


def _score_later_periods(features: csr_array, has_label: NDArray[np.bool_]) -> list[tuple[slice, NDArray[np.float64]]]:
    """Each period but the first, with its scores for each label from naive Bayes fitted on the periods before it."""
    periods = []
    for start, end in pairwise(np.linspace(0, len(has_label), _PERIODS + 1).astype(int)[1:]):
        known = has_label[:start]
        inside = features[:start].T @ known.astype(np.float64)
        overall = inside.sum(axis=1, keepdims=True)
        # Smoothing toward each label's share of the cases leaves a word that was never seen at weight 0.
        share = (known.sum(axis=0) + 1) / (start + 2)
        weights = np.log1p(inside / share) - np.log1p((overall - inside) / (1 - share))
        periods.append((slice(start, end), features[start:end] @ weights))
    return periods


def _rank(
    periods: Sequence[tuple[slice, NDArray[np.float64]]], has_label: NDArray[np.bool_], counted: NDArray[np.bool_]
) -> tuple[float | None, bool]:
    """The mean AUC over labels, comparing only within a period; and whether some label's is clearly above chance."""
    wins, pairs, variance = np.zeros((3, has_label.shape[1]))
    for period, scores in periods:
        truth = has_label[period][counted[period]]
        if len(truth) < 2:
            continue
        positives = truth.sum(axis=0)
        negatives = len(truth) - positives
        wins += (rankdata(scores[counted[period]], axis=0) * truth).sum(axis=0) - positives * (positives + 1) / 2
        pairs += positives * negatives
        variance += positives * negatives * (len(truth) + 1) / 12
    measured = pairs > 0
    if not measured.any():
        return None, False
    aucs = wins[measured] / pairs[measured]
    errors = np.sqrt(variance[measured]) / pairs[measured]
    return float(aucs.mean()), bool(((aucs >= _PREDICTS_AUC) & (aucs - 0.5 >= _STANDARD_ERRORS * errors)).any())
