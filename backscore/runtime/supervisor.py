"""Starts the Celery processes of one or both roles, and keeps them running."""

import contextlib
import logging
import os
import signal
import subprocess
import sys
import time
from typing import Self

from backscore.core.database import DATABASE_ERRORS
from backscore.core.logs import LogFormat
from backscore.runtime.project import Project

REVIEW_SECONDS = 3.0
RESTART_SECONDS = 1.0
GRACE_SECONDS = 4.0

log = logging.getLogger(__name__)


class Supervisor:
    """Without a number of `processes`, it keeps one scoring process for each slot, as the settings change."""

    def __init__(
        self, project: Project, style: LogFormat, *, worker: bool, scheduler: bool, processes: int | None = None
    ) -> None:
        self._project = project
        self._database = project.ready_database()
        self._style = style
        self._is_worker, self._is_scheduler, self._processes = worker, scheduler, processes
        self._installation = str(self._database.value("processes.installation_id"))
        self._environment = os.environ | {
            "BACKSCORE_DATABASE_URL": self._database.url,
            "BACKSCORE_REDIS_URL": project.redis_url,
            "C_FORCE_ROOT": "1",
        }
        self._wanted: list[tuple[str, int]] = []
        self._children: dict[tuple[str, int], subprocess.Popen[bytes]] = {}
        self._started_at: dict[tuple[str, int], float] = {}
        self._reviewed_at = 0.0
        self.signalled: int | None = None

    def __enter__(self) -> Self:
        self._handlers = {each: signal.signal(each, self._note_signal) for each in (signal.SIGINT, signal.SIGTERM)}
        if self._project.redis_is_unshared and not (self._is_worker and self._is_scheduler):
            log.warning(
                "BACKSCORE_REDIS_URL is not set, so this uses a private Redis. A worker and a scheduler meet in it "
                "only if both run in this folder."
            )
        if self._is_worker:
            # A model may have been swapped, or a server mended, while no worker was there to see it.
            self._database.value("processes.distrust_servers")
        return self

    def __exit__(self, *_: object) -> None:
        for child in self._children.values():
            child.terminate()
        give_up = time.monotonic() + GRACE_SECONDS
        for child in self._children.values():
            try:
                child.wait(max(0, give_up - time.monotonic()))
            except subprocess.TimeoutExpired:
                child.kill()  # in a long refit, which loses nothing by it
                child.wait()
        for each, handler in self._handlers.items():
            signal.signal(each, handler)

    def tend(self) -> bool:
        """Call it a few times a second. Returns False once a signal has asked for the end."""
        if self.signalled:
            return False
        now = time.monotonic()
        if now - self._reviewed_at > REVIEW_SECONDS:
            self._reviewed_at = now
            self._project.revive_private_servers()
            with contextlib.suppress(*DATABASE_ERRORS):  # the processes say so themselves
                self._review()
        for place, child in list(self._children.items()):
            if child.poll() is not None:
                del self._children[place]
                if place in self._wanted:
                    log.warning("A %s process ended with status %d. Starting another.", place[0], child.returncode)
            elif place not in self._wanted:
                child.terminate()
        for place in self._wanted:
            if place not in self._children and now - self._started_at.get(place, 0) > RESTART_SECONDS:
                self._children[place], self._started_at[place] = self._start(place[0]), now
        return True

    def run_until_signalled(self) -> None:
        log.info("Started.")
        while self.tend():
            time.sleep(0.25)
        log.info("Stopping.")

    def _review(self) -> None:
        self._database.check_schema()
        with self._database.connect() as sql:
            slots, follows = sql.row("processes.wanted")
        counts = {"scoring": self._processes or slots} if self._is_worker else {}
        if self._is_scheduler:
            counts |= {"clock": 1, "refit": 1, "follow": follows}
        self._wanted = [(role, number) for role, count in counts.items() for number in range(count)]

    def _start(self, role: str) -> subprocess.Popen[bytes]:
        # Ctrl-C reaches the whole process group. A child that is still importing would answer it with a traceback.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", "scheduler", role, self._style, self._installation, str(os.getpid())],
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})

    def _note_signal(self, number: int, _frame: object) -> None:
        self.signalled = number
