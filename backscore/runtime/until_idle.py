"""`run --until-idle`: telling when all is done, or when waiting is of no more use."""

import time
from collections.abc import Callable
from datetime import datetime

from backscore.core.database import DATABASE_ERRORS, Database, Row, Sql
from backscore.core.errors import UserError
from backscore.runtime.supervisor import Supervisor

# What never worked in this run is probably not there. What did is probably being restarted.
PATIENCE_AT_FIRST_SECONDS = 5
PATIENCE_SECONDS = 120

_STATE = """
    with progress as materialized (select * from backscore.progress)
    select (select coalesce(sum(scored + failed), 0)::bigint from progress) as done,
           (select coalesce(sum(pending - before_since), 0)::bigint from progress) as pending,
           exists (select from backscore.lane_head h join backscore.question q on q.key = h.question_key
                   where q.paused_reason is null)
           or exists (select from backscore.claim k join backscore.question q on q.key = k.question_key
                      where q.paused_reason is null) as working,
           exists (select from backscore.server where last_answer > verified_answer) as unverified,
           paused is distinct from 'all' and not exists (
               select from backscore.server where listed and greatest(checked_at, troubled_at) > %(began)s
           ) as untried,
           exists (select from backscore.server where listed and state = 'up' and checked_at > %(began)s) as served,
           exists (select from backscore.source_state where swept_at < sweep_wanted_at) as following,
           exists (select from backscore.question
                   where active and (refit_wanted_at > refit_checked_at or (labelled_taken and paused_reason is null))
           ) as refitting,
           exists (select from backscore.live_process where role = 'clock') as ticking,
           (select min(url || ': ' || reason) from backscore.server
            where state <> 'up' and troubled_at > %(began)s and last_answer > verified_answer) as unverified_problem,
           (select case when bool_and(state <> 'up' and troubled_at > %(began)s) then min(url || ': ' || reason) end
            from backscore.server where listed) as server_problem,
           (select bool_and(state = 'paused') from backscore.server where listed) as servers_paused,
           (select min(question || ': ' || paused_reason) from progress where pending > 0) as question_problem,
           (select problem from backscore.source_state where followed_at > %(began)s) as source_problem,
           paused
    from backscore.installation
"""


def run_until_idle(
    database: Database,
    supervisor: Supervisor,
    on_progress: Callable[[int, int], None],
    on_outage: Callable[[str], None],
) -> None:
    """Returns when nothing is left to score or refit, or when a signal asks. Raises when work cannot go on."""
    with database.connect() as sql:
        began: datetime = sql.value("select clock_timestamp()")
        sql.run("update backscore.source_state set sweep_wanted_at = now()")
    was_served = asked_for_refit = False
    fine_at, announced = time.monotonic(), None
    with supervisor:
        while supervisor.tend():
            try:
                with database.connect() as sql:
                    state = sql.row(_STATE, began=began)
                    on_progress(state.done, state.done + state.pending)
                    was_served |= state.served
                    if state.working or state.following or state.untried or state.unverified:
                        asked_for_refit = False
                        if state.unverified and not state.working:
                            sql.run("select backscore.want_checks()")
                    elif not asked_for_refit:
                        _ask_for_refit(sql)
                        asked_for_refit = True
                    elif not state.refitting and not state.question_problem:
                        return _refuse_if_paused(state)
                problem, patience = _obstacle(state, was_served)
            except DATABASE_ERRORS:
                problem, patience = (
                    "Postgres went away and has not come back. Start it, then run again.",
                    PATIENCE_SECONDS,
                )
            if problem is None:
                fine_at = time.monotonic()
            elif time.monotonic() - fine_at > patience:
                raise UserError(problem)
            elif time.monotonic() - fine_at > 2 * PATIENCE_AT_FIRST_SECONDS and problem != announced:
                on_outage(announced := problem)
            time.sleep(0.25)
    return None


def _ask_for_refit(sql: Sql) -> None:
    sql.run("update backscore.question set refit_wanted_at = clock_timestamp(), labelled_taken = false")


def _obstacle(state: Row, was_served: bool) -> tuple[str | None, float]:
    if state.source_problem:
        return state.source_problem, PATIENCE_AT_FIRST_SECONDS
    problem = state.server_problem if state.working or state.question_problem else state.unverified_problem
    if problem:
        return problem, PATIENCE_SECONDS if was_served and not state.servers_paused else PATIENCE_AT_FIRST_SECONDS
    if state.question_problem and not state.working and not state.refitting:
        return state.question_problem, PATIENCE_AT_FIRST_SECONDS
    if not state.ticking:
        return "No tick gets through Redis. Check that it is running, then run again.", PATIENCE_SECONDS
    return None, 0


def _refuse_if_paused(state: Row) -> None:
    if state.paused and state.pending:
        raise UserError(f"Scoring is paused, and {state.pending:,} cases wait. Run `backscore resume` first.")
