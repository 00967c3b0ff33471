"""A model's answers for some stored cases, outside the queue. They are kept, so that none is ever asked twice."""

import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass

from backscore.ardana.answers import Answer
from backscore.ardana.candidates import Candidate
from backscore.ardana.faults import CaseFault
from backscore.core.contracts import Terms
from backscore.core.database import Database, Sql, as_json
from backscore.core.questions import Scored

_STORE_SECONDS = 60  # the most that an interruption loses


@dataclass(frozen=True)
class Rival:
    """What is set against the present contract."""

    model: str
    terms: Terms
    not_finetuned: bool = False  # the user's word that it was not trained on exported cases


@dataclass(frozen=True)
class CaseText:
    case_key: int
    revision: int
    text: str


@dataclass(frozen=True)
class TimedAnswer:
    scored: Scored
    tokens: int | None
    seconds: float  # of the server's time


def known_answers(sql: Sql, model_key: int, terms: Terms, cases: Sequence[CaseText]) -> dict[int, TimedAnswer]:
    """By case key."""
    rows = sql.rows(
        "comparing.known_answers",
        model=model_key,
        asked=terms.asked,
        keys=[case.case_key for case in cases],
        texts=[case.text for case in cases],
    )
    return {
        cases[row.position].case_key: TimedAnswer(
            Scored(row.score, row.choice, row.probabilities), row.tokens, row.seconds
        )
        for row in rows
    }


def get_answers(
    database: Database,
    candidate: Candidate,
    terms: Terms,
    cases: Sequence[CaseText],
    on_progress: Callable[[int, int], None],
) -> dict[int, TimedAnswer]:
    """By case key. A case whose text is empty or too long has none."""
    with database.connect() as sql:
        answers = known_answers(sql, candidate.model.key, terms, cases)
    missing = [case for case in cases if case.text and case.case_key not in answers]
    unstored: list[tuple[CaseText, Answer]] = []
    stored_at = time.monotonic()
    for done, case in enumerate(missing):
        on_progress(done, len(missing))
        with contextlib.suppress(CaseFault):
            answer = candidate.ask(terms, case.text)
            unstored.append((case, answer))
            scored = Scored(answer.score, answer.choice, answer.probabilities)
            answers[case.case_key] = TimedAnswer(scored, answer.tokens, answer.latency_ms / 1000)
        if case is missing[-1] or time.monotonic() > stored_at + _STORE_SECONDS:
            _store(database, candidate, terms, unstored)
            unstored, stored_at = [], time.monotonic()
    return answers


def _store(database: Database, candidate: Candidate, terms: Terms, answers: list[tuple[CaseText, Answer]]) -> None:
    candidate.confirm()
    with database.transaction() as sql:
        sql.lock_scoring()
        sql.run(
            "comparing.store_answers",
            model=candidate.model.key,
            asked=terms.asked,
            server=candidate.server_key,
            answers=as_json([asdict(case) | asdict(answer) for case, answer in answers]),
        )
