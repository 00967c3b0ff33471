"""One task's time on one slot."""

import logging
import time
from collections.abc import Callable

from backscore.ardana.answers import Answer
from backscore.ardana.client import Ardana
from backscore.ardana.identity import Model, load_model
from backscore.ardana.slots import Lease
from backscore.ardana.timeouts import Patience
from backscore.cases.text.stored import Unprepared, prepare_texts
from backscore.core.contracts import Contract, load_contract
from backscore.core.database import Database, Sql, as_json
from worker.batch import Batch, Blame, Claim
from worker.checks import ServerChecks

HOLD_SECONDS = 30.0
BATCH_SECONDS = 0.8  # a new case waits for at most one batch, and a crash loses at most one
LARGEST_BATCH = 2000

log = logging.getLogger(__name__)


def score_on_a_slot(database: Database, stopping: Callable[[], bool]) -> bool:
    """Returns whether more slots could be at work right away."""
    lease = Lease.take(database)
    if lease is None:
        return False
    with lease, database.connect() as sql:
        url = sql.value("slots.server_url", key=lease.server_key)
        with Ardana(url, cancelled=lambda: stopping() or lease.lost()) as ardana:
            slot = _HeldSlot(sql, lease, ardana)
            try:
                return slot.work(stopping)
            finally:
                if slot.answered:
                    log.info("Stored %d answers from %s.", slot.answered, url)


class _HeldSlot:
    def __init__(self, sql: Sql, lease: Lease, ardana: Ardana) -> None:
        self.sql = sql
        self.lease = lease
        self.ardana = ardana
        self.checks = ServerChecks(sql, lease, ardana)
        self.patience = Patience(sql, lease.token)
        self.contracts: dict[int, Contract] = {}
        self.batch_size = 2
        self.answered = 0

    def work(self, stopping: Callable[[], bool]) -> bool:
        end_at = time.monotonic() + HOLD_SECONDS
        while not stopping() and not self.lease.lost():
            turn = self.sql.row("slots.next_step", lease=self.lease.token)
            if turn.step == "stop":
                break
            model = load_model(self.sql, turn.model_key)
            if turn.step == "check":
                return self.checks.check_identity(model, turn.began_at, turn.last_answer)
            if time.monotonic() > end_at:
                return True
            if not self.score_batch(model):
                break
        return False

    def score_batch(self, model: Model) -> bool:
        """Returns whether the slot is still of use."""
        began = time.monotonic()
        taken = self.take_work()
        claims = [
            Claim(digest, self.contract(key), text)
            for digest, key, text in self.sql.rows("scoring.claimed_texts", lease=self.lease.token)
        ]
        if any(claim.contract.model_key != model.key for claim in claims):
            return False  # `apply` brought in another model just now
        share_done = 1.0
        if claims:
            batch = Batch(self.ardana, model, self.patience, self.store)
            if not batch.run(claims, 1.5 * BATCH_SECONDS):
                return False
            if batch.trouble:
                return self.checks.report(*batch.trouble, model)
            share_done = batch.asked / len(claims)
        # The pace is in queue rows, not requests, so that a run of repeated texts goes by in large steps.
        rows_per_second = taken * share_done / (time.monotonic() - began)
        self.batch_size = max(1, min(round(rows_per_second * BATCH_SECONDS), 8 * self.batch_size, LARGEST_BATCH))
        return bool(taken)

    def take_work(self) -> int:
        """Returns how many queue rows it took. Texts are prepared here, between claims, while nobody is locked out."""
        while True:
            work = self.sql.row("scoring.claim", lease=self.lease.token, size=self.batch_size)
            if work.unprepared:
                wanted = [Unprepared(self.contract(contract), *revision) for contract, *revision in work.unprepared]
                prepare_texts(self.sql, wanted, BATCH_SECONDS / 2)
            if work.taken or not work.unprepared:
                return int(work.taken)

    def contract(self, key: int) -> Contract:
        if key not in self.contracts:
            self.contracts[key] = load_contract(self.sql, key)
        return self.contracts[key]

    def store(self, answers: dict[str, Answer], blames: list[Blame], in_flight: str | None) -> bool:
        stored: bool = self.sql.value(
            "scoring.store",
            lease=self.lease.token,
            answers=as_json(answers),
            blames=as_json(blames),
            in_flight=in_flight,
        )
        if stored:
            self.answered += len(answers)
            for blame in blames:
                log.warning("A request to %s gave no score: %s", self.ardana.url, blame.reason)
        else:
            log.warning("Lost the slot on %s. Its batch will be asked again.", self.ardana.url)
        return stored
