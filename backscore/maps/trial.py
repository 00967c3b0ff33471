"""`try`: a few real answers now, before a day of model time is spent. Nothing is stored."""

import contextlib
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from backscore.ardana.client import Ardana
from backscore.ardana.faults import Cancelled, CaseFault, Fault
from backscore.ardana.identity import known_models
from backscore.ardana.slots import borrowed
from backscore.ardana.timeouts import FIRST_ANSWER_SECONDS
from backscore.cases.columns import FileOptions, first_tickets
from backscore.cases.text.preparing import Recipe
from backscore.cases.text.stored import stored_texts
from backscore.core.contracts import Contract, Terms
from backscore.core.database import Database, Sql
from backscore.core.errors import UserError
from backscore.core.rounding import STEPS
from backscore.core.settings import ArdanaSettings, Settings


@dataclass(frozen=True)
class SentText:
    case_id: str | None  # None for a text from the command line
    text: str


@dataclass(frozen=True)
class AnsweredText:
    case_id: str | None
    text: str
    p_raw: float
    choice: str | None
    seconds: float


def stored_sample(sql: Sql, terms: Terms, count: int) -> list[SentText]:
    rows = sql.rows("trial.random_cases", count=count)
    texts = stored_texts(sql, terms, [row.key for row in rows], [row.revision for row in rows])
    return [SentText(row.case_id, text) for row, text in zip(rows, texts, strict=True)]


def file_sample(options: FileOptions, settings: Settings, terms: Terms, count: int) -> list[SentText]:
    tickets = first_tickets(options, settings)
    return [_as_sent(terms, *ticket) for ticket in random.sample(tickets, min(count, len(tickets)))]


def typed_sample(terms: Terms, texts: Sequence[str]) -> list[SentText]:
    """Each is taken as the last field, which is a ticket's body where there is also a subject."""
    return [_as_sent(terms, None, {terms.fields[-1]: text}) for text in texts]


def ask(
    database: Database,
    settings: ArdanaSettings,
    terms: Terms,
    cases: Sequence[SentText],
    on_progress: Callable[[int, int], None],
) -> list[AnsweredText]:
    """Asks the first server that answers, within its concurrency limit. Empty and too long texts are left out."""
    with database.connect() as sql:
        is_other_model = sql.is_set_up() and not known_models(sql)[0].is_named(settings.model)
    problems = []
    for url in settings.servers:
        try:
            with borrowed(database, url, patience=30, alone=is_other_model) as ardana:
                answered = []
                for done, case in enumerate(each for each in cases if each.text):
                    on_progress(done, len(cases))
                    with contextlib.suppress(CaseFault):
                        answered.append(_ask_one(ardana, settings.model, terms, case))
                return answered
        except (Fault, Cancelled) as fault:
            problems.append(f"{url}: {str(fault) or 'The slot was lost. Try again.'}")
    raise UserError(" ".join(problems))


def backlog_size(sql: Sql, terms: Terms, present: Contract | None) -> int:
    """How many cases these terms would have to score."""
    if present is None:
        return int(sql.value("contracts.count_cases"))
    row = sql.row("contracts.progress", name=terms.question)
    return int(row.pending - row.before_since if present.terms.asks_like(terms) else row.cases)


def seconds_per_case(answered: Sequence[AnsweredText]) -> float:
    """The first answer may have waited for the model to load, so it counts only when it is the only one."""
    return fmean(each.seconds for each in answered[1:] or answered)


def _as_sent(terms: Terms, case_id: str | None, fields: Mapping[str, str]) -> SentText:
    return SentText(case_id, Recipe.of(terms).prepare(fields))


def _ask_one(ardana: Ardana, model: str, terms: Terms, case: SentText) -> AnsweredText:
    answer = ardana.ask(model, terms, case.text, FIRST_ANSWER_SECONDS, private=False)
    choice = terms.options[answer.choice - 1] if answer.choice else None
    return AnsweredText(case.case_id, case.text, answer.score / STEPS, choice, answer.latency_ms / 1000)
