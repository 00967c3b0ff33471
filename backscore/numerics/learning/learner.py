"""A trained learner: the text classifier and its blends with the model's scores, as plain arrays."""

import io
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from backscore.numerics.calibration.score_counts import Floats
from backscore.numerics.learning.blend import apply_blend, signs
from backscore.numerics.learning.features import Columns, Vocabulary, feature_rows

UNSEEN = -1  # the fold of a case that the learner was not trained on
_CASES_AT_ONCE = 2000


@dataclass(frozen=True)
class Readings:
    """What the classifier makes of some cases. For one that it was trained on, what it made of it unseen."""

    values: NDArray[np.float32]  # cases by options
    folds: NDArray[np.int64]


@dataclass(frozen=True)
class Learner:
    vocabularies: tuple[Vocabulary, ...]
    terms_per_text: int
    weights: NDArray[np.float32]  # features by options
    ordered: bool
    blends: Floats  # one fitted without each fold, and last the one fitted on all
    text_blends: Floats  # likewise for the classifier alone, to show what the model adds

    def read(self, columns: Columns) -> Readings:
        values = feature_rows(self.vocabularies, columns, self.terms_per_text) @ self.weights
        return Readings(values, np.full(len(values), UNSEEN))

    def probabilities(self, raw: Floats, readings: Readings) -> Floats:
        """Cases by options, as is `raw`."""
        return blend_by_fold(self.blends, raw, readings, self.ordered)

    def text_probabilities(self, readings: Readings) -> Floats:
        return blend_by_fold(self.text_blends, np.broadcast_to(1.0, readings.values.shape), readings, self.ordered)

    def to_bytes(self) -> bytes:
        """A NumPy .npz archive of numbers only."""
        archive = io.BytesIO()
        np.savez(
            archive,
            sizes=[len(each.terms) for each in self.vocabularies],
            terms=np.concatenate([each.terms for each in self.vocabularies]),
            rarity=np.concatenate([each.rarity for each in self.vocabularies]),
            terms_per_text=self.terms_per_text,
            weights=self.weights,
            ordered=self.ordered,
            blends=self.blends,
            text_blends=self.text_blends,
        )
        return archive.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        with np.load(io.BytesIO(content), allow_pickle=False) as arrays:
            terms = np.split(arrays["terms"], np.cumsum(arrays["sizes"])[:-1])
            rarity = np.split(arrays["rarity"], np.cumsum(arrays["sizes"] + 1)[:-1])
            return cls(
                vocabularies=tuple(map(Vocabulary, terms, rarity)),
                terms_per_text=int(arrays["terms_per_text"]),
                weights=arrays["weights"],
                ordered=bool(arrays["ordered"]),
                blends=arrays["blends"],
                text_blends=arrays["text_blends"],
            )


def blend_by_fold(blends: Floats, raw: Floats, readings: Readings, ordered: bool) -> Floats:
    """Each case's probabilities under the blend that was fitted without its fold."""
    p = np.empty(raw.shape)
    for fold in np.unique(readings.folds):
        members = np.flatnonzero(readings.folds == fold)
        for cases in np.array_split(members, -(-len(members) // _CASES_AT_ONCE)):
            p[cases] = apply_blend(blends[fold], signs(raw[cases], readings.values[cases], ordered))
    return p
