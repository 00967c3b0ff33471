"""Deciding when to look at the source, and how far. A glance reads the rows whose `changed` is new; a sweep compares
them all, and so misses nothing."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from psycopg.errors import QueryCanceled

from backscore.cases.erasure import CASES_AT_ONCE
from backscore.cases.following.reading import SourceBusy, copy_changes, shows_rows
from backscore.cases.following.source import activity, find_source
from backscore.core.database import DATABASE_ERRORS, Database, Row, describe_error, driver_error
from backscore.core.errors import UserError
from backscore.core.settings import Settings, SourceSettings, stored_settings
from backscore.core.waiting import with_short_waits

# A look is followed by a rest of this many times its own length, so that its cost stays a share of the time.
REST_AFTER_GLANCE = 4
REST_AFTER_SWEEP = 20
REST_WHEN_QUIET = 500  # even then a row can change, by a condition on the time of day
REST_AFTER_PROBLEM_SECONDS = 3
PATIENCE_SECONDS = 10.0
ROWS_OF_A_BACKFILL = 1000  # after so many, a random sample is scored ahead of the rest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Erasures:
    """The stored cases that one pass found to match `deleted_when`."""

    done: int = 0
    held: int = 0


def follow_source(database: Database, stopping: Callable[[], bool] = lambda: False) -> None:
    """Takes the look that is due, if any, and records how it went."""
    with database.transaction() as turn:
        turn.script("database.allow_idling")  # it only holds the lock
        if not turn.value("following.try_lock") or not (this := _Pass.begin(database, stopping)):
            return
        if this.state.problem and this.state.since_pass < REST_AFTER_PROBLEM_SECONDS:
            return
        try:
            this.look()
        except SourceBusy:
            return
        except UserError as problem:
            this.record("following.record_pass", problem=str(problem))
            if str(problem) != this.state.problem:
                log.error("%s Nothing is erased, and following goes on once that is mended.", problem)


def sweep_now(database: Database, agreed_erasures: int = 0) -> Erasures:
    """Compares all rows at once. So many cases may be erased beyond the usual limit."""
    with database.transaction() as turn:
        turn.script("database.allow_idling")
        turn.run("following.lock")
        if not (this := _Pass.begin(database, lambda: False, agreed_erasures)):
            raise UserError("No table is followed, so nothing is deleted at a source. See [source] in the settings.")
        try:
            return this.look("sweep")
        except SourceBusy:
            raise UserError(f"{this.wanted.table} is locked by its owner. Try again in a moment.") from None


@dataclass(frozen=True)
class _Pass:
    database: Database
    settings: Settings
    wanted: SourceSettings
    state: Row
    stopping: Callable[[], bool]
    agreed_erasures: int

    @staticmethod
    def begin(database: Database, stopping: Callable[[], bool], agreed_erasures: int = 0) -> "_Pass | None":
        with database.connect() as sql:
            # In this order, a pass that overlaps `apply` has the earlier reading, under which nothing is stored.
            state = sql.first("following.state")
            settings = stored_settings(sql)
        if not (settings.source and state):
            return None
        return _Pass(database, settings, settings.source, state, stopping, agreed_erasures)

    def look(self, kind: Literal["sweep", "glance"] | None = None) -> Erasures:
        try:
            return self._look(kind)
        except DATABASE_ERRORS as error:
            problem = f"{self.wanted.table} cannot be read: {describe_error(error).removesuffix('.')}."
            if isinstance(driver_error(error), QueryCanceled):
                problem += " Give Backscore's role a longer statement_timeout."
            raise UserError(problem) from None

    def _look(self, kind: Literal["sweep", "glance"] | None) -> Erasures:
        database, state, zone = self.database, self.state, self.settings.cases.timezone
        with database.connect() as sql:
            source = find_source(sql, self.settings, self.wanted)
            seen = activity(sql, source)
        if not (kind := kind or self._due(seen.fingerprint)):
            # While changes wait for their turn, the table is not up to date, and `health` counts the minutes.
            if seen.fingerprint and seen.fingerprint == state.activity:
                self.record("following.record_pass", problem=None)
            return Erasures()
        if seen.guards_rows and not shows_rows(database, source, zone):
            raise UserError(
                f"{source.name} shows no rows, because row-level security hides them. "
                "Give Backscore's role a policy that lets it select them."
            )

        self.record("following.drop_changes")  # left by a pass that was cut short
        try:
            began = time.monotonic()
            watermark = copy_changes(database, source, zone, state.watermark if kind == "glance" else None)
            seconds = time.monotonic() - began
            if changes := self._repeat("following.store_changes"):
                log.info("Took %d new or changed rows from %s.", changes, source.name)
            if changes >= ROWS_OF_A_BACKFILL:
                self.record("apply.queue_samples")
        finally:
            self.record("following.drop_changes")
        erasures = Erasures() if self.stopping() else self._erase()
        if not self.stopping():
            self.record(
                "following.record_look",
                sweep=kind == "sweep",
                activity=seen.fingerprint,
                watermark=watermark,
                seconds=seconds,
                began_at=state.began_at,
            )
        return erasures

    def _due(self, fingerprint: str | None) -> Literal["sweep", "glance"] | None:
        state = self.state
        rest = REST_WHEN_QUIET if fingerprint and fingerprint == state.swept_activity else REST_AFTER_SWEEP
        if state.sweep_wanted_at > state.swept_at or state.since_sweep >= rest * state.sweep_seconds:
            return "sweep"
        is_quiet = fingerprint and fingerprint == state.activity
        if state.watermark and not is_quiet and state.since_glance >= REST_AFTER_GLANCE * state.glance_seconds:
            return "glance"
        return None

    def _erase(self) -> Erasures:
        held = self._step("following.review_deletions", agreed=self.agreed_erasures)
        if held and not self.state.erasures_held:
            log.error("`deleted_when` matches %d stored cases, too many to erase unasked. See `status`.", held)
        if done := self._repeat("following.erase_deletions", size=CASES_AT_ONCE):
            log.info("Erased %d cases whose rows match `deleted_when`.", done)
        return Erasures(done, held)

    def _repeat(self, name: str, **parameters: object) -> int:
        """Takes a step until it finds no more rows, and returns how many it found."""
        total = 0
        while not self.stopping() and (rows := self._step(name, **parameters)):
            total += rows
            self.record("following.record_pass", problem=None)
        return total

    def _step(self, name: str, **parameters: object) -> int:
        return with_short_waits(
            self.database,
            lambda sql: int(sql.value(name, reading=self.state.reading, **parameters)),
            PATIENCE_SECONDS,
            f"The changes in {self.wanted.table} wait",
        )

    def record(self, name: str, **parameters: object) -> None:
        with self.database.connect() as sql:
            sql.run(name, reading=self.state.reading, **parameters)
