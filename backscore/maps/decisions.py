"""What `scores.decision` rests on, and how much it decides."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from backscore.core.database import Sql, as_json
from backscore.labels.labelled import truth_columns
from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.score_counts import Floats

if TYPE_CHECKING:
    from backscore.maps.training import Training

NEWEST = 5000


@dataclass(frozen=True)
class Decided:
    """The decisions on a question's newest scored tickets."""

    goal: str  # in words, such as "90% precision"
    cases: int
    by_answer: tuple[tuple[str, int], ...]  # each decision with its cases, commonest first
    missed_share: float  # for yes or no: of the yeses to expect, the share that is decided no

    @property
    def share(self) -> float | None:
        """Of the tickets that need no person."""
        return sum(cases for _, cases in self.by_answer) / self.cases if self.cases else None


def store_thresholds(
    sql: Sql,
    map_key: int,
    served: Literal["raw", "mapped", "learned"],
    training: "Training",
    out_of_fold: Floats,
    curve: Curve | None = None,
) -> None:
    """Stores what the labels prove about these distributions, for any goal: thresholds, and the view `confusion`.

    Give the `curve` if the probability of yes is one of the raw score.
    """
    from backscore.numerics.options import deciding

    if training.contract.terms.options:
        truths, best = truth_columns(training.contract, training.cases), out_of_fold.argmax(axis=1)
        sample = training.sample(out_of_fold.max(axis=1), (best == truths).astype(np.int64))
        proven = deciding.for_options(sample, best, out_of_fold.shape[1])
        confusion = deciding.confusion(sample, truths, best)
        sql.run("decisions.store_confusion", map=map_key, served=served, rows=as_json(confusion))
    else:
        proven = deciding.for_no_and_yes(training.sample(training.scores if curve else out_of_fold[:, 1]), curve)
    sql.run("decisions.store_thresholds", map=map_key, served=served, rows=as_json(proven))


def decided(sql: Sql, question: str) -> Decided | None:
    """None when the question has no [act]."""
    goal = sql.first("decisions.goal", question=question)
    if goal is None:
        return None
    rows = sql.rows("decisions.recent", question=question, most=NEWEST)
    if goal.precision is not None:
        words = f"{100 * float(goal.precision):g}% precision"
    else:
        words = f"{'the least cost, at ' if goal.from_costs else ''}a probability of {goal.threshold:.3g} or more"
    by_answer = tuple((row.decision, row.cases) for row in rows if row.decision is not None)
    missed = sum(row.yeses for row in rows if row.decision == "no") / (sum(row.yeses for row in rows) or 1)
    return Decided(words, sum(row.cases for row in rows), by_answer, missed)


def proven_for_each_option(sql: Sql, question: str, precision: float) -> list[tuple[str, float | None]]:
    """The least p_best at which each option reaches this precision. Empty for yes or no, or without a fit."""
    return [(row.option, row.threshold) for row in sql.rows("decisions.proven", question=question, precision=precision)]
