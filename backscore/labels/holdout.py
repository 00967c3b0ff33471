"""The locked cases that can test a map. Finding them opens nothing."""

from dataclasses import dataclass, replace

import numpy as np

from backscore.core.contracts import Contract
from backscore.core.database import Database, Sql
from backscore.core.errors import UserError
from backscore.core.wording import counted
from backscore.labels.biases import SEEN
from backscore.labels.cutoff import Cutoff, Groups, untouched
from backscore.labels.groups import group_cases, text_variants
from backscore.labels.labelled import NONE, Cases, Mask
from backscore.labels.origins import load_origins, with_origins
from backscore.labels.population import as_population, population_around
from backscore.numerics.calibration.score_counts import Floats
from backscore.numerics.sampling.bias import Bias, find_biases, picked_by_answer
from backscore.numerics.sampling.weighing import weigh


@dataclass(frozen=True)
class Holdout:
    cases: Cases  # scored, oldest first, repeats included
    weights: Floats  # the tickets that each stands for
    groups: Groups
    spent: Cases  # what a test opens: these cases, and the locked ones that failed or repeat them
    failed: int
    biased: int  # locked labels that are left out, and stay locked
    unreached: float  # the share of tickets with scores that none of its labels is near


def find_holdout(
    database: Database, sql: Sql, contract: Contract, cases: Cases, cutoffs: list[Cutoff], trained_on: Mask
) -> Holdout:
    """`cases` include those that were opened once and have no label now. Refuses a holdout that cannot be used."""
    # Cases that were near-duplicates under an earlier contract's fields stay so.
    groupings = [group_cases(database, terms, cases) for terms in text_variants(sql, contract)]
    groups, labelled, scored = groupings[0], cases["truth"] != NONE, cases["score"] != NONE
    locked = untouched(cases, groupings, cutoffs) & labelled & ~trained_on
    if waiting := int((locked & ~scored & ~cases["failed"]).sum()):
        raise UserError(
            f"{waiting:,} of the holdout's cases are not scored yet, so nothing was opened. "
            "Run `backscore run --until-idle`, then ask again."
        )
    if not (locked & scored).any():
        raise UserError(
            "There is no holdout: no labelled case lies after the cutoff that is still unopened and unlike the "
            "earlier ones. Nothing was opened. Label newer cases, then ask again."
        )

    later = ~np.logical_or.reduce([cutoff.precedes(cases) for cutoff in cutoffs])
    weights, known = np.zeros(len(cases)), labelled & scored
    weights[known & later], biases, unreached = _weigh(sql, contract, cases[known], groups[known], later[known])
    tested = locked & (weights > 0)
    biased = int(np.sum(locked & scored & ~tested))
    if not tested.any():
        raise UserError(
            f"The holdout cannot test a map, so nothing was opened: its {counted(biased, 'label')} "
            f"{SEEN[biases[0].picked if biases else 'unknown']}. Draw some with `backscore labels sample "
            f"{contract.terms.question}`, label them, and ask again."
        )
    failed = locked & ~scored
    spent = failed | (locked & np.isin(groups, groups[tested]))
    return Holdout(cases[tested], weights[tested], groups[tested], cases[spent], int(failed.sum()), biased, unreached)


def _weigh(sql: Sql, contract: Contract, cases: Cases, groups: Groups, later: Mask) -> tuple[Floats, list[Bias], float]:
    """The later cases' weights. A source is judged on all its labels, and again on the later ones alone."""
    labelled = with_origins(sql, contract, cases, load_origins(sql, contract, cases), groups)
    tickets = population_around(sql, contract, cases, None)
    if not (tickets or labelled.drawn.all() or sql.value("refits.sample_is_scored", key=contract.question_key)):
        raise UserError(
            "Too few other tickets are scored to check the holdout's labels for bias, so nothing was opened. "
            "Let `backscore run` score some more, then ask again."
        )
    everywhere = find_biases(labelled, tickets or as_population(labelled))
    holdout = labelled[later]
    population = population_around(sql, contract, cases[later], None) or as_population(holdout)
    biases = [replace(bias, cases=bias.cases[later]) for bias in everywhere if bias.picked != "score"]
    unsound = picked_by_answer(biases, len(holdout))
    biases += [replace(bias, cases=bias.cases & ~unsound) for bias in find_biases(holdout, population)]
    biases = [bias for bias in biases if bias.cases.any()]
    # A test must not rest on an estimated level, so labels that were picked by truth are left out too.
    weighing = weigh(
        holdout, population, tuple(b if b.picked != "truth" else replace(b, picked="unknown") for b in biases)
    )
    return weighing.weights, biases, float(1 - weighing.reached.mean())
