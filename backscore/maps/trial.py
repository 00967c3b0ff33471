"""`try`: a few real answers now, before a day of model time is spent. Nothing is stored."""

import contextlib
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import fmean

import numpy as np

from backscore.ardana.faults import Cancelled, CaseFault, Fault
from backscore.ardana.identity import FIRST_ANSWER_SECONDS
from backscore.ardana.slots import borrowed
from backscore.cases.columns import FileOptions, open_source_file
from backscore.core.contracts import Contract, Terms
from backscore.core.database import Database, Sql, as_json
from backscore.core.errors import UserError
from backscore.core.rounding import STEPS
from backscore.core.settings import Settings
from backscore.labels.cutoff import allowed, earliest_of_each_group
from backscore.labels.groups import group_cases, recipes
from backscore.labels.labelled import mark_opened, truth_names
from backscore.maps.due import assess

Fields = dict[str, object]


@dataclass(frozen=True)
class Tried:
    case_id: str
    text: str
    truth: str | None
    p: float
    picked: str | None = None
    seconds: float = 0


@dataclass(frozen=True)
class Sampled:
    case_id: str
    fields: Fields
    truth: str | None = None


@dataclass(frozen=True)
class Quality:
    auc: float | None
    brier: float
    accuracy: float | None  # of a choice question's picks


def sample_stored(sql: Sql, count: int) -> list[Sampled]:
    rows = sql.rows("trial.random_cases", count=count)
    return [Sampled(*row) for row in rows]


def sample_file(options: FileOptions, settings: Settings, count: int) -> list[Sampled]:
    with open_source_file(options, settings) as export:
        rows = list(islice(export.table.rows([export.layout.id, *export.fields.values()]), 5000))
    chosen = random.sample(rows, min(count, len(rows)))
    return [Sampled(cells[0], dict(zip(export.fields, cells[1:], strict=True))) for _, cells in chosen]


def sample_labelled(database: Database, contract: Contract, count: int) -> list[Sampled]:
    """Distinct cases before the cutoff, which this opens. The same ones each time, so that wordings can be compared."""
    with database.question_lock(contract.question_key) as sql:
        standing = assess(sql, contract)
        before = standing.cases[allowed(standing.cases, standing.cutoff)]
        drawn = before[np.argsort(before["id_hash"])][: count * 5]
        groups = group_cases(database, recipes(sql, contract)[0], drawn)
        drawn = drawn[earliest_of_each_group(groups, np.ones(len(drawn), np.bool_))][:count]
        mark_opened(sql, contract, drawn)
        rows = sql.rows("trial.labelled_cases", keys=drawn["key"].tolist(), truths=truth_names(contract, drawn))
    return [Sampled(*row) for row in rows]


def stored_answers(database: Database, contract: Contract, cases: Sequence[Sampled]) -> dict[str, Tried]:
    """What is already known of the cases' first revisions, so that it is not asked again."""
    truths = {case.case_id: case.truth for case in cases}
    with database.connect() as sql:
        rows = sql.rows("trial.stored_answers", ids=list(truths), contract=contract.key)
    return {id: Tried(id, "", truths[id], score / STEPS, _option(contract.terms, choice)) for id, score, choice in rows}


def ask(
    database: Database, settings: Settings, terms: Terms, cases: Sequence[Sampled], on_progress: Callable[[int], None]
) -> list[Tried]:
    """Asks the first server that answers, on one of its slots. Cases that are empty or too long are left out."""
    with database.connect() as sql:
        texts = sql.values(
            "trial.prepared_texts",
            cases=as_json([case.fields for case in cases]),
            names=list(terms.fields),
            max_chars=terms.max_chars,
        )
    problems = []
    for url in settings.ardana.servers:
        try:
            with borrowed(database, url, patience=30) as ardana:
                tried = []
                for done, (case, text) in enumerate(zip(cases, texts, strict=True)):
                    on_progress(done)
                    if text:
                        with contextlib.suppress(CaseFault):
                            answer = ardana.ask(settings.ardana.model, terms, text, FIRST_ANSWER_SECONDS, private=False)
                            p, picked = answer.score / STEPS, _option(terms, answer.choice)
                            tried.append(Tried(case.case_id, text, case.truth, p, picked, answer.latency_ms / 1000))
                return tried
        except (Fault, Cancelled) as fault:
            problems.append(f"{url}: {str(fault) or 'The slot was lost. Try again.'}")
    raise UserError(" ".join(problems))


def backlog_size(sql: Sql, terms: Terms, present: Contract | None) -> int:
    """How many cases these terms would have to score."""
    if present is None:
        return int(sql.value("contracts.count_cases"))
    row = sql.row("contracts.progress", name=terms.question)
    return int(row.pending - row.before_since if present.terms.asks_like(terms) else row.cases)


def seconds_per_case(tried: Sequence[Tried]) -> float:
    """The first answer may have waited for the model to load, so it counts only when it is the only one."""
    return fmean(each.seconds for each in tried[1:] or tried)


def quality(tried: Sequence[Tried]) -> Quality:
    from backscore.numerics.calibration.evidence import evaluate

    p = [each.p for each in tried]
    happened = [int(each.truth == (each.picked or "yes")) for each in tried]
    evidence = evaluate(p, p, happened, (0, 1))
    return Quality(evidence.raw_auc, evidence.raw_brier, fmean(happened) if tried[0].picked else None)


def _option(terms: Terms, position: int | None) -> str | None:
    return terms.options[position - 1] if position else None
