"""Starts one or both Celery programs, with a process of its own for each slot and role, and keeps them running."""

import contextlib
import logging
import os
import signal
import subprocess
import sys
import time
from typing import Self

from backscore.core.database import DATABASE_ERRORS
from backscore.core.errors import UserError
from backscore.core.logs import LogFormat
from backscore.runtime.broker import check_redis
from backscore.runtime.project import Project
from backscore.runtime.roles import Role, Supervision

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
        # Celery would let another app's variables override our settings.
        self._environment = {name: value for name, value in os.environ.items() if not name.startswith("CELERY_")} | {
            "BACKSCORE_DATABASE_URL": self._database.url,
            "BACKSCORE_REDIS_URL": project.redis_url,
            "C_FORCE_ROOT": "1",
        }
        self._wanted: list[tuple[Role, int]] = []
        self._children: dict[tuple[Role, int], subprocess.Popen[bytes]] = {}
        self._started_at: dict[tuple[Role, int], float] = {}
        self._reviewed_at = 0.0
        self.signalled: int | None = None

    def __enter__(self) -> Self:
        self._handlers = {each: signal.signal(each, self._note_signal) for each in (signal.SIGINT, signal.SIGTERM)}
        if self._project.redis_is_unshared and not (self._is_worker and self._is_scheduler):
            log.warning(
                "BACKSCORE_REDIS_URL is not set, so this uses a private Redis. Unless the worker and the scheduler "
                "both run in this folder, a new case waits a few seconds longer."
            )
        if self._is_worker:
            # A model may have been swapped, or a server mended, while no worker was there to see it.
            self._database.value("servers.distrust")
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

    def redis_problem(self) -> str | None:
        """Asks Redis itself, because ticks can also be late under mere load."""
        try:
            check_redis(self._project.redis_url)
        except UserError as error:
            return str(error)
        return None

    def _review(self) -> None:
        self._database.check_schema()
        with self._database.connect() as sql:
            needed = sql.values("processes.scheduler_roles") if self._is_scheduler else []
            scoring = self._processes or sql.value("processes.count_slots") if self._is_worker else 0
        self._wanted = [("scoring", number) for number in range(scoring)]
        self._wanted += [(role, 0) for role in needed]

    def _start(self, role: Role) -> subprocess.Popen[bytes]:
        """The solo pool runs tasks in the very process that we watch, and forks nothing."""
        program = "worker" if role == "scoring" else "scheduler"
        command = [sys.executable, "-P", "-m", "celery", "--quiet", "-A", program, "worker", "--queues", role]
        command += ["--pool=solo", "--concurrency=1", "--without-gossip", "--without-mingle", "--without-heartbeat"]
        supervision = Supervision(os.getpid(), role, self._style, self._installation)
        # Ctrl-C reaches the whole process group. A child that is still importing would answer it with a traceback.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            return subprocess.Popen(
                command,
                env=self._environment | supervision.as_environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
            )
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})

    def _note_signal(self, number: int, _frame: object) -> None:
        self.signalled = number
