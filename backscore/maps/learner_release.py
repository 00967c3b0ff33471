"""The learner's part in a release: the frozen whole against the map, the raw score and the text alone."""

from dataclasses import dataclass

import numpy as np

from backscore.core.contracts import Contract
from backscore.core.database import Sql
from backscore.core.errors import UserError
from backscore.labels.labelled import Cases, pick_columns, truth_columns
from backscore.maps.learners import StoredLearner, load_learner, read_cases
from backscore.maps.options import around_pick, raw_distributions
from backscore.maps.versions import StoredMap
from backscore.numerics.calibration.evidence import Verdict
from backscore.numerics.calibration.score_counts import Floats, Ints
from backscore.numerics.learning.examples import Examples, Gain


@dataclass(frozen=True)
class Quality:
    """The Brier loss is over all options. Accuracy is how often the likeliest answer is the true one."""

    brier: float
    accuracy: float


@dataclass(frozen=True)
class LearnedEvidence:
    learner_id: str
    raw: Quality
    mapped: Quality
    learned: Quality
    text: Quality  # the classifier without Ardana's score
    gain_over_raw: Gain
    gain_over_map: Gain
    verdict_against_raw: Verdict
    verdict_against_map: Verdict

    def table(self) -> list[tuple[str, float, float]]:
        """A name, the Brier loss and the accuracy."""
        named = {"raw score": self.raw, "map": self.mapped, "score and text": self.learned, "text alone": self.text}
        return [(name, each.brier, each.accuracy) for name, each in named.items()]

    def summary(self) -> str:
        against = [
            f"{'better' if gain.estimate > 0 else 'worse'} than {name} ({rival.brier:.4f})"
            + ", though that could be chance" * (gain.low <= 0 <= gain.high)
            for name, rival, gain in (
                ("the map", self.mapped, self.gain_over_map),
                ("the raw score", self.raw, self.gain_over_raw),
            )
        ]
        return (
            f"The learner {self.learner_id}, which also reads the text, had a Brier loss of {self.learned.brier:.4f}: "
            f"{against[0]}, and {against[1]}. From the text alone, without Ardana, it was {self.text.brier:.4f}."
        )


@dataclass(frozen=True)
class FrozenLearner:
    learner: StoredLearner
    map_id: str  # the map that it goes with


def frozen_learner(sql: Sql, contract: Contract) -> FrozenLearner | None:
    """The learner that serves, or that will as soon as every case has its value."""
    row = sql.first("lessons.frozen", contract=contract.key)
    return FrozenLearner(load_learner(sql, row.learner_key), row.map_id) if row else None


def judge_learner(
    sql: Sql, contract: Contract, frozen: StoredMap, holdout: Cases, weights: Floats, groups: Ints
) -> LearnedEvidence | None:
    """None when no learner is in use."""
    if (in_use := frozen_learner(sql, contract)) is None:
        return None
    learner, keys, revisions = in_use.learner, holdout["key"], holdout["revision"]
    if learner.arrays is None:
        raise UserError(
            f"{learner.learner_id} had learned from a ticket that has been erased, so nothing was opened. "
            "Run `backscore refit`, then ask again."
        )
    raw = raw_distributions(sql, contract, keys, revisions)
    examples = Examples(raw, truth_columns(contract, holdout), weights, groups)
    readings = read_cases(sql, learner, contract.terms, keys, revisions)
    mapped = _through(frozen, raw, pick_columns(contract, holdout))
    learned = learner.arrays.probabilities(raw, readings)
    over_raw, over_map = examples.gain(learned, raw), examples.gain(learned, mapped)
    return LearnedEvidence(
        learner_id=learner.learner_id,
        raw=_quality(examples, raw),
        mapped=_quality(examples, mapped),
        learned=_quality(examples, learned),
        text=_quality(examples, learner.arrays.text_probabilities(readings)),
        gain_over_raw=over_raw,
        gain_over_map=over_map,
        verdict_against_raw=_verdict(over_raw),
        verdict_against_map=_verdict(over_map),
    )


def _quality(examples: Examples, p: Floats) -> Quality:
    return Quality(examples.brier(p), examples.accuracy(p))


def _through(frozen: StoredMap, raw: Floats, picks: Ints) -> Floats:
    if frozen.document.options:
        return frozen.document.options.option_map()(raw)
    return around_pick(raw, picks, frozen.document.curve()(raw[np.arange(len(raw)), picks]))


def _verdict(gain: Gain) -> Verdict:
    return "better" if gain.low > 0 else "worse" if gain.high < 0 else "too few cases to tell"
