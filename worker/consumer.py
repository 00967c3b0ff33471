"""A process that consumes one role's queue, one task at a time."""

import contextlib
import logging
import os
import signal
import socket
import threading
import time
from typing import Any

from celery import signals
from celery.worker import state
from celery.worker.consumer import Consumer

from backscore.core.database import DATABASE_ERRORS
from backscore.core.logs import LogFormat, start_logging
from worker.app import Role, app, database, use_broker

HEARTBEAT_SECONDS = 4.0

PROCESS_NAME = f"{socket.gethostname()}:{os.getpid()}"

log = logging.getLogger(__name__)


class _BriskConsumer(Consumer):  # type: ignore[misc]
    """Reconnects every second. Celery's own backs off to half a minute, and no setting changes that."""

    def ensure_connected(self, conn: Any) -> Any:
        def report(error: Exception, _interval: float) -> None:
            log.error("Cannot reach Redis, and will keep trying. %s", error)

        return conn.ensure_connection(report, interval_start=1, interval_step=0, callback=state.maybe_shutdown)


def stopping() -> bool:
    """Celery's signal handlers put an exit code here, which may be 0."""
    return any(flag is not None and flag is not False for flag in (state.should_stop, state.should_terminate))


def heartbeat(role: Role) -> None:
    database().value("processes.heartbeat", name=PROCESS_NAME, role=role)


def prepare(role: Role, style: LogFormat, installation_id: str) -> None:
    start_logging(role, style)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps Celery from installing its own
    use_broker(installation_id)


def consume(role: Role, supervisor_pid: int) -> None:
    """The solo pool runs tasks in this very process: nothing is forked, and a busy process prefetches nothing."""
    threading.Thread(target=_keep_alive, args=(role, supervisor_pid), daemon=True).start()
    try:
        app.Worker(
            consumer_cls=_BriskConsumer,
            pool_cls="solo",
            concurrency=1,
            queues=[role],
            hostname=f"{role}@{PROCESS_NAME}",
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()
    finally:
        with contextlib.suppress(*DATABASE_ERRORS), database().connect() as sql:
            sql.run("processes.leave", name=PROCESS_NAME)


def _keep_alive(role: Role, supervisor_pid: int) -> None:
    while os.getppid() == supervisor_pid:
        # The clock's heartbeat is its tick, which shows that messages really get through.
        if role != "clock" and not stopping():
            with contextlib.suppress(*DATABASE_ERRORS):
                heartbeat(role)
        time.sleep(HEARTBEAT_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
