"""What a refit learns from: the labels before the cutoff, each with the tickets that it stands for."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from backscore.core.contracts import Contract
from backscore.core.database import Database, Sql
from backscore.labels.biases import BiasNote, describe_biases
from backscore.labels.cutoff import Cutoff, Groups, microseconds
from backscore.labels.groups import group_cases
from backscore.labels.labelled import Cases, Mask
from backscore.labels.origins import load_origins, with_origins
from backscore.labels.population import as_population, population_around
from backscore.maps.due import Readiness
from backscore.maps.finetuning import seen_by_model
from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.samples import Sample
from backscore.numerics.calibration.score_counts import Floats, Ints
from backscore.numerics.sampling.bias import picked_by_answer
from backscore.numerics.sampling.cases import distinct
from backscore.numerics.sampling.level import Level
from backscore.numerics.sampling.weighted import WeightedLabels, weigh_labels


@dataclass(frozen=True)
class UsableLabels:
    """What became of each scored label before the cutoff, whether it is trained on or not."""

    groups: Groups
    weights: Floats  # 0 unless it sets the level
    biased: Mask  # picked by its answer


@dataclass(frozen=True)
class Training:
    """Every array has a row for each of `cases`, of which there may be none."""

    contract: Contract
    cutoff: Cutoff
    cases: Cases  # scored, before the cutoff, since the last drift and not set aside; oldest first, repeats included
    labelled_at: Ints  # when each was first labelled
    weighted: WeightedLabels
    biases: tuple[BiasNote, ...] | None  # None while too few other tickets are scored to compare the labels with
    usable: UsableLabels

    @property
    def scores(self) -> Floats:
        return self.weighted.cases.scores

    @property
    def outcomes(self) -> Ints:
        return self.weighted.cases.outcomes

    @property
    def fit_weights(self) -> Floats:
        """The weights for a fit with a prior: they add up to the number of labels that they are worth."""
        return self.weighted.fit_cases.level_weights

    @property
    def groups(self) -> Groups:
        return self.weighted.fit_cases.groups

    @cached_property
    def folds(self) -> Ints:
        return self.weighted.fit_cases.folds

    @cached_property
    def distinct(self) -> Mask:
        """The earliest case of each group."""
        return distinct(self.groups)

    @property
    def level(self) -> Level:
        return self.weighted.level

    def subset(self, rows: Mask) -> "Training":
        weighted = self.weighted.subset(rows)
        return replace(self, cases=self.cases[rows], labelled_at=self.labelled_at[rows], weighted=weighted)

    def sample(self, p: Floats, outcomes: Ints | None = None, curve: Curve | None = None) -> Sample:
        """For thresholds and other figures. Give the `curve` if `p` is one of the score: shares are then exact."""
        return self.weighted.sample(p, outcomes, curve)


def build_training(database: Database, sql: Sql, readiness: Readiness) -> Training:
    """It opens no label: the caller does."""
    contract, usable = readiness.contract, readiness.usable
    # Locked cases join in, since one of them can link two groups.
    groups = group_cases(database, contract.terms, readiness.cases)[usable]
    unseen = ~seen_by_model(sql, contract.terms, contract.model_key, readiness.cases[usable])
    cases = readiness.cases[usable][unseen]
    origins = load_origins(sql, contract, cases)
    labelled = with_origins(sql, contract, cases, origins, groups[unseen])
    population = population_around(sql, contract, cases, readiness.cutoff)
    method = readiness.settings.refit.method
    drifted_at = microseconds(readiness.drifted_at) if readiness.drifted_at else None
    weighted = weigh_labels(labelled, population or as_population(labelled), method, drifted_at)
    biases = describe_biases(sql, contract, cases, labelled, weighted.biases) if population else None
    labelled_at = origins["recorded"][weighted.kept].astype(np.int64)
    fates = UsableLabels(groups, np.zeros(len(groups)), np.zeros(len(groups), np.bool_))
    fates.biased[unseen] = picked_by_answer(weighted.biases, len(cases))
    if weighted.weighing.level_weights is not None:
        fates.weights[np.flatnonzero(unseen)[weighted.kept]] = weighted.weighing.level_weights
    return Training(contract, readiness.cutoff, cases[weighted.kept], labelled_at, weighted, biases, fates)


def needs_sample(sql: Sql, readiness: Readiness) -> bool:
    """Whether found labels cannot be compared with other tickets yet, but soon can."""
    contract, cases = readiness.contract, readiness.cases[readiness.usable]
    return (
        not sql.value("refits.sample_is_scored", key=contract.question_key)
        and not load_origins(sql, contract, cases)["drawn"].all()
        and population_around(sql, contract, cases, readiness.cutoff) is None
    )
