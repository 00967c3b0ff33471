"""How well one column alone predicts the labels of later cases."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.stats import hypergeom, rankdata

from backscore.numerics.duplicates.words import hash_words

_PERIODS = 5
_PREDICTS_AUC = 0.65
_GIVES_AWAY_AUC = 0.9
_STANDARD_ERRORS = 3
_MENU_CHARACTERS = 100


@dataclass(frozen=True)
class Evidence:
    auc: float | None
    words_predict: bool
    filling_predicts: bool
    gives_away: Literal["menu", "filling"] | None


def gather_evidence(values: Sequence[str], has_label: NDArray[np.bool_]) -> Evidence:
    is_filled = np.array([bool(value) for value in values])
    if len(set(values)) == 1:
        return Evidence(0.5, words_predict=False, filling_predicts=False, gives_away=None)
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
    return Evidence(auc, words_predict, filling_predicts, gives_away)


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
    # One sparse product fits every label against the rest, where scikit-learn would need a model for each.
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
