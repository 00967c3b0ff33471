"""Deciding when to look at the source, and how far."""

import logging
import time
from collections.abc import Callable

from psycopg.errors import LockNotAvailable, QueryCanceled

from backscore.cases.following.reading import copy_changes
from backscore.cases.following.source import activity, find_source
from backscore.core.database import DATABASE_ERRORS, Database, Row, Sql, describe_error, driver_error
from backscore.core.errors import UserError
from backscore.core.settings import Settings, SourceSettings, stored_settings

# A look is followed by a rest of this many times its own length, so that its cost stays a share of the time.
REST_AFTER_GLANCE = 4
REST_AFTER_SWEEP = 20
# Without a sign of activity. Some changes give none: a foreign table, or a condition on the time of day.
REST_WHEN_QUIET = 500
REST_AFTER_PROBLEM_SECONDS = 3

log = logging.getLogger(__name__)


def follow_source(database: Database, stopping: Callable[[], bool] = lambda: False) -> None:
    """A glance reads the rows whose `changed` is new; a sweep compares them all, and so misses nothing."""
    with database.transaction() as turn:
        turn.script("database.allow_idling")  # it only holds the lock
        if not turn.value("following.try_lock"):
            return
        with database.connect() as sql:
            settings = stored_settings(sql)
            state = sql.first("following.state")
            if not (settings.source and state) or (state.problem and state.since_pass < REST_AFTER_PROBLEM_SECONDS):
                return
            problem = None
            try:
                _look(database, sql, settings, settings.source, state, stopping)
            except UserError as error:
                problem = str(error)
            except DATABASE_ERRORS as error:
                if isinstance(driver_error(error), LockNotAvailable | QueryCanceled):
                    return  # its owner is at work on it
                problem = f"{settings.source.table} cannot be read: {describe_error(error)}"
            sql.run("following.record_pass", problem=problem)
            if problem and problem != state.problem:
                log.error("%s Nothing is erased, and following goes on once that is mended.", problem)


def _look(
    database: Database, sql: Sql, settings: Settings, wanted: SourceSettings, state: Row, stopping: Callable[[], bool]
) -> None:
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

    sql.run("following.drop_changes")  # left by a pass that was cut short
    began = time.monotonic()
    watermark = copy_changes(database, source, settings.cases.timezone, since)
    seconds = time.monotonic() - began
    changes = 0
    while stored := sql.value("following.store_changes", reading=state.reading):
        changes += stored
        sql.run("following.record_progress")
        if stopping():
            return
    if changes:
        log.info("Took %d new or changed rows from %s.", changes, source.name)
    sql.run(
        "following.record_look",
        sweep=look == "sweep",
        activity=now_active,
        watermark=watermark,
        seconds=seconds,
        began_at=state.began_at,
        reading=state.reading,
    )
