"""Training a learner, so that every case's own value comes from a classifier and a blend that never saw it."""

import numpy as np

from backscore.numerics.calibration.score_counts import Floats, Ints
from backscore.numerics.calibration.weights import as_labels
from backscore.numerics.learning.blend import cases_for_blend, fit_blend, signs
from backscore.numerics.learning.examples import Examples
from backscore.numerics.learning.features import MOST_CHARACTERS, Columns, Vocabulary, feature_rows
from backscore.numerics.learning.learner import Learner, Readings, blend_by_fold
from backscore.numerics.learning.ridge import MOST_SOLVED_EXACTLY, fit_ridge

FOLDS = 5

# These bound memory and time. With many options or many cases, fewer terms are kept: the commonest of all, and of
# each text the weightiest.
_MOST_TERMS = 200_000
_MOST_WEIGHTS = 8_000_000
_MOST_PRODUCTS = 150_000_000
_FEWEST_TERMS_PER_TEXT = 16


def train(examples: Examples, columns: Columns) -> tuple[Learner, Readings]:
    """`columns` describe the distinct cases. A near-duplicate takes the reading of its group's earliest case."""
    distinct, options = examples.distinct, examples.raw.shape[1]
    most_terms = min(_MOST_TERMS, _MOST_WEIGHTS // options)
    vocabularies = tuple(Vocabulary.of(column, most_terms) for column in columns)
    terms_per_text = 2 * MOST_CHARACTERS
    if len(distinct) > MOST_SOLVED_EXACTLY:
        terms_per_text = max(_FEWEST_TERMS_PER_TEXT, _MOST_PRODUCTS // (len(distinct) * max(options, 8)))
    ridge = fit_ridge(feature_rows(vocabularies, columns, terms_per_text), examples.truths[distinct], options)

    readings = Readings(ridge.held_out[examples.member_of], _folds(examples))
    blends, text_blends = (
        np.stack([_fit(examples, raw, readings, without) for without in (*range(FOLDS), None)])
        for raw in (examples.raw, np.broadcast_to(1.0, examples.raw.shape))
    )
    return Learner(vocabularies, terms_per_text, ridge.weights, examples.ordered, blends, text_blends), readings


def calibrated_out_of_fold(examples: Examples) -> Floats:
    """The model's probabilities alone, calibrated as a learner with no text would."""
    readings = Readings(np.zeros(examples.raw.shape, np.float32), _folds(examples))
    blends = np.stack([_fit(examples, examples.raw, readings, without) for without in range(FOLDS)])
    return blend_by_fold(blends, examples.raw, readings, examples.ordered)


def _folds(examples: Examples) -> Ints:
    return (np.random.default_rng(0).permutation(len(examples.distinct)) % FOLDS)[examples.member_of]


def _fit(examples: Examples, raw: Floats, readings: Readings, without: int | None) -> Floats:
    cases = cases_for_blend(readings.folds != without, raw.shape[1])
    part = examples[cases]
    weights = as_labels(part.weights, part.member_of)
    return fit_blend(signs(raw[cases], readings.values[cases], examples.ordered), part.truths, weights)
