"""The background task that gives each score its learned value."""

import time
from collections.abc import Callable

import numpy as np

from backscore.core.contracts import Contract, load_contract
from backscore.core.database import Database, Sql
from backscore.core.rounding import STEPS
from backscore.labels.labelled import as_array
from backscore.maps.learners import load_learner, read_cases

_TURN_SECONDS = 30
_POLL_SECONDS = 0.05


def apply_learners(database: Database, stopping: Callable[[], bool]) -> None:
    """Works until nothing is due, for one turn at most. Any number of processes may run it at once."""
    ends_at = time.monotonic() + _TURN_SECONDS
    while not stopping() and time.monotonic() < ends_at:
        if not apply_a_batch(database):
            if not database.value("learned_values.is_due"):
                return
            time.sleep(_POLL_SECONDS)


def apply_a_batch(database: Database) -> bool:
    """Returns whether there was one. It leaves the queue when its values commit, so a crash loses nothing."""
    with database.transaction() as sql:
        work = sql.first("learned_values.take_work")
        if work and work.case_keys is None:
            sql.run("learned_values.plan", contract=work.contract_key)
        elif work:
            contract = load_contract(sql, work.contract_key)
            for learner_key in filter(None, sql.row("learned_values.at_work", contract=contract.key)):
                _apply(sql, contract, learner_key, work.case_keys)
    with database.connect() as sql:
        sql.run("learned_values.serve_applied")
    return work is not None


def _apply(sql: Sql, contract: Contract, learner_key: int, keys: list[int]) -> None:
    learner = load_learner(sql, learner_key)
    scores = sql.rows(
        "learned_values.lacking",
        keys=as_array(np.array(keys)),
        question=contract.question_key,
        contract=contract.key,
        series=learner.series_key,
    )
    if not (learner.arrays and scores):
        return
    cases, revisions, answers, picked, raw = map(np.array, zip(*scores, strict=True))
    readings = read_cases(sql, learner, contract.terms, cases, revisions)
    # Rounded as the table rounds the distribution, so that the views agree on every digit.
    p = learner.arrays.probabilities(raw / STEPS, readings).astype(np.float32)
    has_options = bool(contract.terms.options)
    sql.run("database.lock_out_erasure")
    sql.run(
        "learned_values.store",
        series=learner.series_key,
        learner=learner.key,
        keys=as_array(cases),
        answers=as_array(answers),
        revisions=as_array(revisions),
        p=p[np.arange(len(p)), picked - 1].tolist(),
        options=p.shape[1],
        distributions=p.ravel().tolist() if has_options else None,
        best=as_array(p.argmax(axis=1) + 1) if has_options else None,
        p_best=p.max(axis=1).tolist() if has_options else None,
        level=(p @ np.arange(p.shape[1])).tolist() if learner.arrays.ordered else None,
    )
