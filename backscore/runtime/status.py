"""What `status` knows."""

import time
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from backscore.core.contracts import present_contracts
from backscore.core.database import Database, Sql

# Above this, what a refit waits for is taken from the scheduler's last check rather than counted now.
MOST_LABELS_TO_COUNT = 20_000


@dataclass(frozen=True)
class QuestionStatus:
    question: str
    pending: int
    scored: int
    failed: int
    before_since: int
    contract_id: str | None
    map_id: str | None
    pinned: bool
    synthetic: bool
    changing_contract: bool
    last_refit: str | None
    refit_waits_for: str | None
    commonest_failure: str | None


@dataclass(frozen=True)
class Check:
    component: str
    name: str
    ok: bool
    state: str
    reason: str | None
    at: datetime | None

    @property
    def is_about_processes(self) -> bool:
        return self.component in ("scheduler", "workers")

    @property
    def is_about_waiting(self) -> bool:
        return self.state in ("late", "stalled", "overdue", "behind")


@dataclass(frozen=True)
class Status:
    ok: bool
    paused: str | None
    synthetic: bool
    seconds_left: float | None  # at most, since equal texts are asked once
    questions: list[QuestionStatus]
    health: list[Check]

    @property
    def is_shut_down(self) -> bool:
        """Never started, or stopped in good order: a process that crashes leaves its last heartbeat behind."""
        return all(check.at is None and not check.ok for check in self.health if check.is_about_processes)


def read_status(sql: Sql) -> Status:
    rows = sql.rows("status.questions")
    waits = _refit_waits(sql)
    questions = [QuestionStatus(**row._asdict() | waits.get(row.question, {})) for row in rows]
    health = [Check(*row) for row in sql.rows("status.health")]
    # A request's latency includes its wait behind the server's other slots.
    per_second = sql.value("status.answers_per_second")
    waiting = sum(question.pending - question.before_since for question in questions)
    return Status(
        ok=all(check.ok for check in health),
        paused=sql.value("status.paused"),
        synthetic=any(question.synthetic for question in questions),
        seconds_left=0 if waiting <= 0 else per_second and waiting / per_second,
        questions=questions,
        health=health,
    )


def _refit_waits(sql: Sql) -> dict[str, dict[str, Any]]:
    from backscore.maps.due import assess

    if sql.value("status.has_many_labels", most=MOST_LABELS_TO_COUNT):
        return {}
    return {
        name: {"refit_waits_for": assess(sql, contract).waits_for} for name, contract in present_contracts(sql).items()
    }


def await_identity_checks(database: Database) -> None:
    """Answers count only once a check has followed them. Running workers do one on request; this waits for it."""
    give_up = time.monotonic() + 15
    while time.monotonic() < give_up and database.value("status.checks_are_coming"):
        time.sleep(0.2)
