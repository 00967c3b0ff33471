"""`run --until-idle`: telling when all is done, or when waiting is of no more use."""

import time
from collections.abc import Callable
from datetime import datetime

from backscore.core.database import DATABASE_ERRORS, Database, Row
from backscore.core.errors import UserError
from backscore.runtime.supervisor import Supervisor

# What never worked in this run is probably not there. What did is probably being restarted.
PATIENCE_AT_FIRST_SECONDS = 5
PATIENCE_SECONDS = 120
_NO_TICKS = "The scheduler has done nothing for two minutes. `backscore run` shows its log."


def run_until_idle(
    database: Database,
    supervisor: Supervisor,
    on_progress: Callable[[int, int], None],
    on_outage: Callable[[str], None],
) -> None:
    """Returns when nothing is left to score or refit, or when a signal asks. Raises when work cannot go on."""
    with database.connect() as sql:
        began: datetime = sql.value("database.clock")
        sql.run("until_idle.want_sweep")
    was_served = asked_for_refit = False
    fine_at = ticked_at = time.monotonic()
    announced = None
    with supervisor:
        while supervisor.tend():
            try:
                with database.connect() as sql:
                    state = sql.row("until_idle.state", began=began)
                    on_progress(state.done, state.done + state.pending)
                    was_served |= state.served
                    if state.working or state.following or state.untried or state.unverified:
                        asked_for_refit = False
                        if state.unverified and not state.working:
                            sql.run("until_idle.want_checks")
                    elif not asked_for_refit:
                        sql.run("refits.want_now")
                        asked_for_refit = True
                    elif not state.refitting and not state.question_problem:
                        return _refuse_if_paused(state)
                problem, patience = _obstacle(state, was_served)
                if state.ticking:
                    ticked_at = time.monotonic()
                elif time.monotonic() - ticked_at > PATIENCE_SECONDS:
                    raise UserError(supervisor.redis_problem() or _NO_TICKS)
                elif problem is None:
                    problem, patience = supervisor.redis_problem(), PATIENCE_SECONDS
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


def _obstacle(state: Row, was_served: bool) -> tuple[str | None, float]:
    if state.source_problem:
        return state.source_problem, PATIENCE_AT_FIRST_SECONDS
    problem = state.server_problem if state.working or state.question_problem else state.unverified_problem
    if problem:
        return problem, PATIENCE_SECONDS if was_served and not state.servers_paused else PATIENCE_AT_FIRST_SECONDS
    if state.question_problem and not state.working and not state.refitting:
        return state.question_problem, PATIENCE_AT_FIRST_SECONDS
    return None, 0


def _refuse_if_paused(state: Row) -> None:
    if state.paused and state.pending:
        raise UserError(f"Scoring is paused, and {state.pending:,} cases wait. Run `backscore resume` first.")
