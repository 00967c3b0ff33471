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


@dataclass(frozen=True)
class Status:
    ok: bool
    paused: str | None
    synthetic: bool
    seconds_left: float | None  # at most, since equal texts are asked once
    questions: list[QuestionStatus]
    health: list[Check]


def read_status(sql: Sql) -> Status:
    rows = sql.rows(
        """
        select p.question, p.pending, p.scored, p.failed, p.before_since, p.contract_id, p.map_id, p.pinned,
               coalesce((m.observed -> 'synthetic')::boolean, false) as synthetic, p.changing_contract,
               (select outcome || '. ' || coalesce(reason, '') from backscore.refit
                where contract_key = c.key order by id desc limit 1) as last_refit,
               p.refit_waits_for,
               (select mode() within group (order by reason)
                from (select reason from backscore.failure where contract_key = c.key limit 1000) f
                where p.failed > 0) as commonest_failure
        from backscore.progress p
        join backscore.question q on q.name = p.question
        join backscore.contract c on c.key = q.contract_key
        join backscore.model m on m.key = c.model_key
        order by q.key
        """
    )
    waits = _refit_waits(sql)
    questions = [QuestionStatus(**row._asdict() | waits.get(row.question, {})) for row in rows]
    health = [Check(*row) for row in sql.rows("select * from backscore.health")]
    # A request's latency includes its wait behind the server's other slots.
    per_second = sql.value(
        "select sum(1 / nullif(seconds_per_answer, 0)) from backscore.slot_in_use where state = 'up'"
    )
    waiting = sum(question.pending - question.before_since for question in questions)
    return Status(
        ok=all(check.ok for check in health),
        paused=sql.value("select paused from backscore.installation"),
        synthetic=any(question.synthetic for question in questions),
        seconds_left=0 if waiting <= 0 else per_second and waiting / per_second,
        questions=questions,
        health=health,
    )


def _refit_waits(sql: Sql) -> dict[str, dict[str, Any]]:
    from backscore.maps.due import assess

    if sql.value("select true from backscore.label_event offset %(most)s limit 1", most=MOST_LABELS_TO_COUNT):
        return {}
    return {
        name: {"refit_waits_for": assess(sql, contract).waits_for} for name, contract in present_contracts(sql).items()
    }


def await_identity_checks(database: Database) -> None:
    """Answers count only once a check has followed them. Running workers do one on request; this waits for it."""
    give_up = time.monotonic() + 15
    while time.monotonic() < give_up and database.value(
        """
        select backscore.want_checks()
           and exists (select from backscore.server where state = 'up' and check_wanted_at > checked_at)
           and (select bool_and(ok) from backscore.health where component in ('scheduler', 'workers'))
           and not exists (select from backscore.lane_head)
        """
    ):
        time.sleep(0.2)
