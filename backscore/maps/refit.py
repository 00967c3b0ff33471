"""The scheduled check, and a refit on request.

A label's way to a map: due.py says whether enough is new, training.py weighs the labels, attempt.py fits and promotes,
and trust.py watches the map from then on.
"""

import logging
from typing import TYPE_CHECKING

from backscore.cases.catching_up import catch_up
from backscore.core.contracts import present_contract
from backscore.core.database import Database, Sql
from backscore.core.errors import UserError
from backscore.maps.due import Readiness, assess, labels_wanted

if TYPE_CHECKING:
    from backscore.maps.attempt import Attempt

log = logging.getLogger(__name__)


def check_due_questions(database: Database) -> None:
    with database.connect() as sql:
        due = sql.rows("refits.due")
    for key, name in due:
        _check_under_lock(database, key, name, on_request=False)


def refit_now(database: Database, question: str | None) -> "Attempt":
    with database.connect() as sql:
        contract = present_contract(sql, question)
    attempt = _check_under_lock(database, contract.question_key, contract.terms.question, on_request=True)
    assert attempt
    return attempt


def _check_under_lock(database: Database, key: int, question: str, *, on_request: bool) -> "Attempt | None":
    with database.question_lock(key) as sql:
        # Another scheduler may have done it while we waited for the lock.
        if not (on_request or sql.value("refits.is_due", key=key)):
            return None
        attempt, readiness = _check(database, sql, question, on_request=on_request)
    # The check ended under the scoring lock, which these must not hold.
    catch_up(database)
    if attempt and attempt.outcome == "promoted":
        with database.question_lock(key) as sql:
            _follow_drift(database, sql, readiness.after_opening())
    return attempt


def _check(database: Database, sql: Sql, question: str, *, on_request: bool) -> tuple["Attempt | None", Readiness]:
    began_at = sql.value("database.clock")
    contract = present_contract(sql, question)
    key = contract.question_key
    with database.connect() as at_once:
        at_once.run("refits.queue_sample", key=key)
    readiness = _follow_drift(database, sql, assess(sql, contract))
    outgoing = sql.first("refits.outgoing", key=key)
    if on_request and readiness.unscored and not readiness.usable.any():
        raise UserError(f"No labelled case of {question} is scored yet. Run `backscore run --until-idle` first.")
    # A new contract takes over only with all its labels scored, and with a try at a map if the old one had a map.
    ready = on_request or not (outgoing and readiness.unscored)
    wanted = on_request or readiness.due or bool(outgoing and outgoing.map_key and readiness.usable.any())

    attempt, waits_for, awaits_sample = None, readiness.waits_for, False
    if ready and wanted:
        # These load SciPy, which a question without labels does without.
        from backscore.maps.attempt import attempt_refit
        from backscore.maps.training import needs_sample

        awaits_sample = needs_sample(sql, readiness)
        if awaits_sample and not on_request:
            ready, waits_for = False, "the scores of a random sample of tickets, to compare the labels with"
        else:
            attempt = attempt_refit(database, sql, readiness, awaits_sample=awaits_sample)
            log.info("Refit of %s: %s %s. %s", question, attempt.map_id or "", attempt.outcome, attempt.reason)
            if attempt.completed:
                waits_for = labels_wanted(readiness.settings.refit.min_new_labels)

    sql.lock_scoring()
    still_present = sql.run(
        "refits.record_check",
        key=key,
        contract=contract.key,
        began_at=began_at,
        waits_for=waits_for,
        awaits_sample=awaits_sample,
        again=awaits_sample or bool(attempt and attempt.outcome == "interrupted"),
    )
    if still_present and outgoing and ready and (attempt is None or attempt.completed):
        sql.run("refits.serve_present_contract", key=key)
        log.info("Question %s now serves its new contract.", question)
    _queue_what_was_missed(sql, readiness)
    return attempt, readiness


def _follow_drift(database: Database, sql: Sql, readiness: Readiness) -> Readiness:
    """Checks the map in use. A confirmed drift moves the default cutoff, so the labels are then read again."""
    if not sql.value("maps.in_use", key=readiness.contract.key):
        return readiness
    from backscore.maps.trust import check_map

    return assess(sql, readiness.contract) if check_map(database, sql, readiness) else readiness


def _queue_what_was_missed(sql: Sql, readiness: Readiness) -> None:
    """A case or label that commits while `apply` adds its question or contract can miss the queue."""
    sql.run(
        "refits.queue_what_was_missed",
        key=readiness.contract.question_key,
        name=readiness.contract.terms.question,
        unscored=readiness.unscored,
    )
