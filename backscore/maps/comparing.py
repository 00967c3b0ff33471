"""`compare`: another model or wording against the present one, on the same labelled cases."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

import numpy as np
from sklearn.metrics import roc_auc_score

from backscore.ardana.candidates import candidate
from backscore.ardana.identity import load_model
from backscore.cases.text.stored import stored_texts
from backscore.core.contracts import Contract, Terms
from backscore.core.database import Database, Sql
from backscore.core.errors import UserError
from backscore.core.rounding import STEPS
from backscore.core.settings import ArdanaSettings, stored_settings
from backscore.labels.cutoff import allowed
from backscore.labels.groups import group_cases
from backscore.labels.labelled import Cases, mark_opened, truth_columns, truth_names
from backscore.maps.answering import CaseText, Rival, TimedAnswer, get_answers, known_answers
from backscore.maps.due import assess
from backscore.maps.finetuning import seen_by_model
from backscore.maps.training import build_training
from backscore.numerics.calibration.score_counts import Floats
from backscore.numerics.learning.examples import Examples, Gain
from backscore.numerics.learning.training import calibrated_out_of_fold
from backscore.numerics.sampling.cases import distinct

FEWEST_CASES = 20
_CHANGES_SHOWN = 5


class CannotCompare(UserError):
    """The labels allow no comparison."""


@dataclass(frozen=True)
class Side:
    """`brier` and `accuracy` are after calibration, out of fold. `auc` is how well the raw score ranks."""

    model: str
    brier: float
    accuracy: float
    auc: float | None
    seconds: float  # of a server's time, for a ticket
    tokens: int | None


@dataclass(frozen=True)
class Change:
    """A case, and the raw probability that each side gave to yes, or to its true option."""

    case_id: str
    label: str
    present: float
    candidate: float
    text: str


@dataclass(frozen=True)
class Comparison:
    question: str
    verdict: Literal["better", "worse", "cannot tell"]
    gain: Gain  # the present Brier loss minus the candidate's
    cases: int
    cases_unused: int  # which a higher count would add
    finetuning_left_out: int
    synthetic: bool
    present: Side
    candidate: Side
    changes: tuple[Change, ...]


def compare(
    database: Database,
    settings: ArdanaSettings,
    contract: Contract,
    rival: Rival,
    count: int,
    on_progress: Callable[[int, int], None],
) -> Comparison:
    """On at most `count` distinct cases before the cutoff, which this opens."""
    present = contract.terms
    if (rival.terms.type, set(rival.terms.options)) != (present.type, set(present.options)):
        raise CannotCompare(
            f"The settings give {present.question} other answers to choose from, so its labels cannot judge them. "
            "Compare before you change its type, options or levels."
        )
    with database.connect() as sql:
        # Only the servers that were applied have slots to borrow.
        settings = settings.model_copy(update={"servers": stored_settings(sql).ardana.servers})
    pool, weights = _labelled_cases(database, contract)
    _require_enough(len(pool))
    with candidate(database, settings, rival.model) as challenger:
        with database.connect() as sql:
            if rival.not_finetuned:
                sql.run("finetuning.declare_untuned", model=challenger.model.key)
            seen = seen_by_model(sql, present, challenger.model.key, pool)
            seen |= seen_by_model(sql, present, contract.model_key, pool)
            cases, weights = pool[~seen][:count], weights[~seen][:count]
            _require_enough(len(cases))
            mark_opened(sql, contract, cases)
            new_texts, old_texts = _texts(sql, rival.terms, cases), _texts(sql, present, cases)
            old = known_answers(sql, contract.model_key, present, old_texts)
            present_model = load_model(sql, contract.model_key)
        new = get_answers(database, challenger, rival.terms, new_texts, on_progress)
    # Last, since the workers bring the present model back then anyway.
    if unanswered := [case for case in old_texts if case.case_key in new and case.case_key not in old]:
        with candidate(database, settings, present_model.name) as again:
            old |= get_answers(database, again, present, unanswered, on_progress)

    paired = np.flatnonzero([key in old and key in new for key in cases["key"].tolist()])
    _require_enough(len(paired))
    keys, truths = cases["key"][paired].tolist(), truth_columns(contract, cases[paired])
    old_answers, new_answers = [old[key] for key in keys], [new[key] for key in keys]
    before = Examples(_raw(old_answers, present, present), truths, weights[paired], paired, present.kind.ordered)
    after = replace(before, raw=_raw(new_answers, rival.terms, present))
    old_p, new_p = calibrated_out_of_fold(before), calibrated_out_of_fold(after)
    gain = before.gain(new_p, old_p)
    with database.connect() as sql:
        changes = _largest_changes(sql, contract, cases[paired], before, after, [new_texts[each] for each in paired])
    return Comparison(
        question=present.question,
        verdict="better" if gain.low > 0 else "worse" if gain.high < 0 else "cannot tell",
        gain=gain,
        cases=len(paired),
        cases_unused=int((~seen).sum()) - len(cases),
        finetuning_left_out=int(seen.sum()),
        synthetic=bool(challenger.model.observed and challenger.model.observed.synthetic),
        present=_side(present_model.name, before, old_p, old_answers),
        candidate=_side(rival.model, after, new_p, new_answers),
        changes=changes,
    )


def _labelled_cases(database: Database, contract: Contract) -> tuple[Cases, Floats]:
    """One case of each group, with the group's weight, in a random order that is the same each time."""
    with database.question_lock(contract.question_key) as sql:
        readiness = assess(sql, contract)
        training = build_training(database, sql, readiness)
        cases, weights, groups = training.cases, training.fit_weights, training.groups
        if readiness.unscored > len(cases):  # the weights rest on scores, and most are still to come
            cases = readiness.cases[allowed(readiness.cases, readiness.cutoff)]
            weights, groups = np.ones(len(cases)), group_cases(database, contract.terms, cases)
    member_of = np.unique(groups, return_inverse=True)[1]
    firsts = np.flatnonzero(distinct(groups))
    # From the highest hash down, since the fine-tuning export takes the lowest.
    firsts = firsts[np.argsort(cases["id_hash"][firsts])[::-1]]
    return cases[firsts], np.bincount(member_of, weights)[member_of[firsts]].astype(np.float64)


def _require_enough(cases: int) -> None:
    if cases < FEWEST_CASES:
        raise CannotCompare(
            f"A comparison takes at least {FEWEST_CASES} labelled tickets from before the cutoff, not counting "
            f"near-duplicates, and it has {cases}. Get more with `backscore labels sample`."
        )


def _texts(sql: Sql, terms: Terms, cases: Cases) -> list[CaseText]:
    keys, revisions = cases["key"].tolist(), cases["revision"].tolist()
    return list(map(CaseText, keys, revisions, stored_texts(sql, terms, keys, revisions)))


def _raw(answers: Sequence[TimedAnswer], terms: Terms, present: Terms) -> Floats:
    """Cases by options, in the present order of the options; or by no and yes."""
    steps = np.array([each.scored.probabilities or [STEPS - each.scored.score, each.scored.score] for each in answers])
    return np.asarray(steps[:, [terms.options.index(option) for option in present.options] or [0, 1]] / STEPS)


def _side(model: str, examples: Examples, calibrated: Floats, answers: Sequence[TimedAnswer]) -> Side:
    raw, truths = examples.raw, examples.truths
    # An option that is always or never true has no AUC.
    options = [option for option in np.unique(truths) if (truths != option).any()]
    aucs = [roc_auc_score(truths == option, raw[:, option], sample_weight=examples.weights) for option in options]
    tokens = [each.tokens for each in answers if each.tokens is not None]
    return Side(
        model=model,
        brier=examples.brier(calibrated),
        accuracy=examples.accuracy(calibrated),
        auc=fmean(aucs) if aucs else None,
        seconds=fmean(each.seconds for each in answers),
        tokens=round(fmean(tokens)) if tokens else None,
    )


def _largest_changes(
    sql: Sql, contract: Contract, cases: Cases, before: Examples, after: Examples, texts: Sequence[CaseText]
) -> tuple[Change, ...]:
    shown = before.truths if contract.terms.options else 1
    old, new = (side.raw[np.arange(len(cases)), shown] for side in (before, after))
    largest = np.argsort(-np.abs(new - old), kind="stable")[:_CHANGES_SHOWN]
    ids = sql.values("comparing.case_ids", keys=cases["key"][largest].tolist())
    return tuple(
        Change(case_id, label, float(old[each]), float(new[each]), texts[each].text)
        for case_id, label, each in zip(ids, truth_names(contract, cases[largest]), largest, strict=True)
        if case_id is not None and old[each] != new[each]
    )
