"""The one look at the locked cases, for a frozen map."""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import TypeAdapter

from backscore.core.contracts import Contract, present_contract
from backscore.core.database import Database, Sql
from backscore.core.errors import UserError
from backscore.core.settings import stored_settings
from backscore.core.wording import counted
from backscore.labels.holdout import Holdout, find_holdout
from backscore.labels.labelled import Cases, load_labelled, mark_opened, outcomes, raw_scores, truth_names
from backscore.maps.due import cutoff_for
from backscore.maps.finetuning import seen_by_model
from backscore.maps.learner_release import LearnedEvidence, frozen_learner, judge_learner
from backscore.maps.options import served_p
from backscore.maps.versions import StoredMap, find_map, map_in_use
from backscore.numerics.calibration.evidence import (
    ChoiceQuality,
    Evidence,
    cases_for_a_verdict,
    choice_quality,
    evaluate,
)
from backscore.numerics.calibration.weights import effective_count
from backscore.numerics.sampling.cases import distinct


@dataclass(frozen=True)
class Release(Evidence):
    """Losses and shares are over all tickets that the holdout stands for. Counts are of distinct cases."""

    map_id: str
    synthetic: bool
    time_split: bool
    not_later: int  # holdout cases that are not known to be later than all the others
    failed_left_out: int
    with_repeats: Evidence  # the same, with repeats in the counts
    choices: ChoiceQuality | None
    options: tuple[str, ...]
    biased_left_out: int = 0
    unreached_share: float = 0.0
    learned: LearnedEvidence | None = None

    def summary(self) -> str:
        direction = "better" if self.mapped_brier < self.raw_brier else "worse"
        found = (
            f"On {self.test_count:,} cases that it had never seen, the map did {direction} than the raw score "
            f"(Brier loss {self.mapped_brier:.4f} against {self.raw_brier:.4f})"
        )
        return f"{found}." if self.verdict == direction else f"{found}, but that could be chance."

    def caveats(self) -> list[str]:
        notes = []
        if not self.time_split:
            notes.append("This is not a time split: the holdout shares its time with the cases before the cutoff.")
        elif self.not_later:
            notes.append(f"{self.not_later:,} of the holdout's cases share their time with cases before the cutoff.")
        if self.failed_left_out:
            notes.append(f"{self.failed_left_out:,} locked cases could not be scored and were left out.")
        if self.biased_left_out:
            notes.append(f"{counted(self.biased_left_out, 'biased label')} did not count, and stayed locked.")
        if self.unreached_share > 0.05:
            notes.append(f"It says nothing of the {self.unreached_share:.0%} of tickets whose scores no label is near.")
        return notes


@dataclass(frozen=True)
class Preview:
    """What a release would spend, and whether it could show anything. It is worked out from scores, not from labels."""

    map_id: str
    test_count: int
    effective_count: int  # the equally weighted cases that would tell as much
    needed_count: int | None  # of those, to show that the map is better; None if it hardly differs from the raw score
    biased_left_out: int
    large_enough: bool

    def summary(self) -> str:
        size = f"The holdout for {self.map_id} has {counted(self.test_count, 'distinct case')}"
        if self.effective_count < 0.9 * self.test_count:
            size += f", worth about {self.effective_count:,} since some stand for many tickets"
        if self.needed_count is None:
            return f"{size}. The map is so close to the raw score there that no holdout could tell them apart."
        verdict = "is large enough" if self.large_enough else "is too small, and would probably show nothing"
        return (
            f"{size}. If the map is right, it takes about {self.needed_count:,} to show that, so the holdout {verdict}."
        )


RELEASE = TypeAdapter(Release)


def stored_release(sql: Sql, map_key: int) -> Release | None:
    result = sql.value("releases.find", key=map_key)
    return RELEASE.validate_python(result) if result else None


def preview_release(database: Database, question: str | None) -> Preview | Release:
    """Opens nothing. A map that was released before has its stored result instead."""
    with database.connect() as sql:
        contract = present_contract(sql, question)
        frozen = _frozen(sql, contract)
        if stored := stored_release(sql, frozen.key):
            return stored
        holdout, _ = _holdout(database, sql, contract, frozen)
        mapped = served_p(sql, contract, frozen.document, holdout.cases)
    scores = raw_scores(holdout.cases)
    groups = np.unique(holdout.groups, return_inverse=True)[1]
    effective = round(effective_count(holdout.weights, groups))
    needed = cases_for_a_verdict(scores, mapped, holdout.weights)
    return Preview(
        frozen.map_id, int(groups.max()) + 1, effective, needed, holdout.biased, effective >= (needed or np.inf)
    )


def release(database: Database, question: str | None) -> tuple[Release, bool]:
    """Also returns whether it was made just now, rather than stored."""
    with database.connect() as sql:
        contract = present_contract(sql, question)
    with database.question_lock(contract.question_key) as sql:
        frozen = _frozen(sql, contract)
        if stored := stored_release(sql, frozen.key):
            return stored, False
        holdout, earlier = _holdout(database, sql, contract, frozen)
        mark_opened(sql, contract, holdout.spent)
        result = _test(sql, contract, frozen, holdout, earlier)
        sql.run("releases.store", key=frozen.key, result=RELEASE.dump_json(result).decode())
    return result, True


def _frozen(sql: Sql, contract: Contract) -> StoredMap:
    if frozen := map_in_use(sql, contract):
        return frozen
    if learner := frozen_learner(sql, contract):  # it can serve although the raw score beat its map
        return find_map(sql, learner.map_id)
    raise UserError(
        f"{contract.terms.question} has no map in use under its present contract, so there is nothing to "
        "release. `backscore status` says what is missing, which is usually labels (`backscore labels sample`)."
    )


def _holdout(database: Database, sql: Sql, contract: Contract, frozen: StoredMap) -> tuple[Holdout, Cases]:
    """With the cases before the cutoff."""
    cases = load_labelled(sql, contract, with_opened=True)
    cutoff = cutoff_for(sql, stored_settings(sql), contract.terms.question, cases)
    cutoffs = [cutoff, frozen.document.fitted_before() or cutoff]
    trained_on = seen_by_model(sql, contract.terms, contract.model_key, cases)
    holdout = find_holdout(database, sql, contract, cases, cutoffs, trained_on)
    return holdout, cases[cutoff.precedes(cases)]


def _test(sql: Sql, contract: Contract, frozen: StoredMap, holdout: Holdout, earlier: Cases) -> Release:
    cases, document, options = holdout.cases, frozen.document, contract.terms.options
    scores, labels = raw_scores(cases), outcomes(cases)
    fitted_range = document.fitted_range or (document.x[0], document.x[-1])
    mapped = served_p(sql, contract, document, cases)
    evidence = evaluate(scores, mapped, labels, fitted_range, holdout.weights, holdout.groups)
    firsts = cases[distinct(holdout.groups)]
    not_later = ~firsts["timed"] | (firsts["created"] <= earlier["created"].max(initial=-(2**63)))
    picked = [options[choice - 1] for choice in cases["choice"].tolist()] if options else []
    return Release(
        **vars(evidence),
        map_id=frozen.map_id,
        synthetic=document.synthetic,
        time_split=not not_later.all(),
        not_later=int(not_later.sum()),
        failed_left_out=holdout.failed,
        with_repeats=replace(evidence, test_count=len(cases), test_positives=int(labels.sum())),
        choices=choice_quality(picked, truth_names(contract, cases), options, holdout.weights) if options else None,
        options=options,
        biased_left_out=holdout.biased,
        unreached_share=holdout.unreached,
        learned=judge_learner(sql, contract, frozen, cases, holdout.weights, holdout.groups),
    )
