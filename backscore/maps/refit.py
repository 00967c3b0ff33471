"""The scheduled check, and a refit on request."""

import logging
from typing import TYPE_CHECKING

from backscore.core.contracts import present_contract
from backscore.core.database import Database, Sql
from backscore.core.errors import UserError
from backscore.maps.due import Standing, assess, labels_wanted

if TYPE_CHECKING:
    from backscore.maps.attempt import Attempt

log = logging.getLogger(__name__)


def check_due_questions(database: Database) -> None:
    with database.connect() as sql:
        due = sql.rows("refits.due")
    for key, name in due:
        with database.question_lock(key) as sql:
            # Another scheduler may have done it while we waited for the turn.
            if sql.value("refits.is_due", key=key):
                _check(database, sql, name, on_request=False)


def refit_now(database: Database, question: str | None) -> "Attempt":
    with database.connect() as sql:
        contract = present_contract(sql, question)
    with database.question_lock(contract.question_key) as sql:
        attempt = _check(database, sql, contract.terms.question, on_request=True)
    assert attempt
    return attempt


def _check(database: Database, sql: Sql, question: str, *, on_request: bool) -> "Attempt | None":
    began_at = sql.value("database.clock")
    standing = assess(sql, present_contract(sql, question))
    key = standing.contract.question_key
    outgoing = sql.first("refits.outgoing", key=key)
    if on_request and standing.unscored and not standing.usable.any():
        raise UserError(f"No labelled case of {question} is scored yet. Run `backscore run --until-idle` first.")
    # A new contract takes over only with all its labels scored, and with a try at a map if the old one had a map.
    ready = on_request or not (outgoing and standing.unscored)
    replaces_map = bool(outgoing and outgoing.map_key and standing.usable.any())

    attempt, waits_for = None, standing.waits_for
    if ready and (on_request or standing.due or replaces_map):
        from backscore.maps.attempt import attempt_refit  # scikit-learn, which most checks do without

        attempt = attempt_refit(database, sql, standing)
        log.info("Refit of %s: %s %s. %s", question, attempt.map_id or "", attempt.outcome, attempt.reason)
        if attempt.outcome != "error":
            waits_for = labels_wanted(standing.settings.refit.min_new_labels)

    sql.lock_scoring()
    still_present = sql.run(
        "refits.record_check", key=key, contract=standing.contract.key, began_at=began_at, waits_for=waits_for
    )
    if still_present and outgoing and ready and not (attempt and attempt.outcome == "error"):
        sql.run("refits.serve_present_contract", key=key)
        log.info("Question %s now serves its new contract.", question)
    _queue_what_was_missed(sql, standing)
    return attempt


def _queue_what_was_missed(sql: Sql, standing: Standing) -> None:
    """A case or label that commits while `apply` adds its question or contract can miss the queue."""
    sql.run(
        "refits.queue_what_was_missed",
        key=standing.contract.question_key,
        name=standing.contract.terms.question,
        unscored=standing.unscored,
    )
