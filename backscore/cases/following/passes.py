"""Deciding when to look at the source, and how far."""

import logging
import time

from psycopg.errors import LockNotAvailable, QueryCanceled

from backscore.cases.following.reading import copy_changes
from backscore.cases.following.source import activity, find_source
from backscore.core.database import DATABASE_ERRORS, Database, Row, Sql, describe_error, driver_error
from backscore.core.errors import UserError
from backscore.core.settings import Settings, SourceSettings, stored_settings
from worker.consumer import stopping

# A look is followed by a rest of this many times its own length, so that its cost stays a share of the time.
REST_AFTER_GLANCE = 4
REST_AFTER_SWEEP = 20
# Without a sign of activity. Some changes give none: a foreign table, or a condition on the time of day.
REST_WHEN_QUIET = 500
REST_AFTER_PROBLEM_SECONDS = 3

log = logging.getLogger(__name__)


def follow_source(database: Database) -> None:
    """A glance reads the rows whose `changed` is new; a sweep compares them all, and so misses nothing."""
    with database.transaction() as turn:
        turn.script("set local idle_in_transaction_session_timeout = 0")  # it only holds the lock
        if not turn.value("select pg_try_advisory_xact_lock(hashtext('backscore'), 3)"):
            return
        with database.connect() as sql:
            settings = stored_settings(sql)
            state = sql.first(
                """
                select *, now() as began_at, extract(epoch from now() - followed_at)::float8 as since_pass,
                       extract(epoch from now() - glanced_at)::float8 as since_glance,
                       extract(epoch from now() - swept_at)::float8 as since_sweep
                from backscore.source_state
                """
            )
            if not (settings.source and state) or (state.problem and state.since_pass < REST_AFTER_PROBLEM_SECONDS):
                return
            problem = None
            try:
                _look(database, sql, settings, settings.source, state)
            except UserError as error:
                problem = str(error)
            except DATABASE_ERRORS as error:
                if isinstance(driver_error(error), LockNotAvailable | QueryCanceled):
                    return  # its owner is at work on it
                problem = f"{settings.source.table} cannot be read: {describe_error(error)}"
            sql.run("update backscore.source_state set followed_at = now(), problem = %(problem)s", problem=problem)
            if problem and problem != state.problem:
                log.error("%s Nothing is erased, and following goes on once that is mended.", problem)


def _look(database: Database, sql: Sql, settings: Settings, wanted: SourceSettings, state: Row) -> None:
    source = find_source(sql, settings, wanted)
    now_active = activity(sql, source)
    rest = REST_AFTER_SWEEP if now_active != state.swept_activity else REST_WHEN_QUIET
    if state.sweep_wanted_at > state.swept_at or state.since_sweep >= rest * state.sweep_seconds:
        look, since = "sweep", None
    elif (
        state.watermark
        and now_active != state.activity
        and state.since_glance >= REST_AFTER_GLANCE * state.glance_seconds
    ):
        look, since = "glance", state.watermark
    else:
        return

    sql.run("delete from backscore.source_change")  # left by a pass that was cut short
    began = time.monotonic()
    watermark = copy_changes(database, source, settings.cases.timezone, since)
    seconds = time.monotonic() - began
    changes = 0
    while stored := sql.value("select backscore.store_source_changes(%(basis)s, 2000)", basis=state.basis):
        changes += stored
        sql.run("update backscore.source_state set followed_at = now()")
        if stopping():
            return
    if changes:
        log.info("Took %d new or changed rows from %s.", changes, source.name)
    sql.run(
        """
        update backscore.source_state
        set activity = %(activity)s, watermark = coalesce(%(watermark)s, case when not %(sweep)s then watermark end),
            glanced_at = now(), glance_seconds = case when %(sweep)s then glance_seconds else %(seconds)s end,
            swept_activity = case when %(sweep)s then %(activity)s else swept_activity end,
            swept_at = case when %(sweep)s then %(began_at)s else swept_at end,
            sweep_seconds = case when %(sweep)s then %(seconds)s else sweep_seconds end
        where basis = %(basis)s
        """,
        sweep=look == "sweep",
        activity=now_active,
        watermark=watermark,
        seconds=seconds,
        began_at=state.began_at,
        basis=state.basis,
    )
