"""A process that consumes one role's queue, one task at a time."""

import contextlib
import os
import signal
import socket
import threading
import time

from celery import signals
from celery.worker import state

from worker.app import Role, app, database, use_broker
from worker.database import DATABASE_ERRORS
from worker.logs import LogFormat, start_logging

HEARTBEAT_SECONDS = 4.0

PROCESS_NAME = f"{socket.gethostname()}:{os.getpid()}"


def stopping() -> bool:
    """Celery's signal handlers put an exit code here, which may be 0."""
    return any(flag is not None and flag is not False for flag in (state.should_stop, state.should_terminate))


def heartbeat(role: Role) -> None:
    database().value("select backscore.heartbeat(%(name)s, %(role)s)", name=PROCESS_NAME, role=role)


def prepare(role: Role, style: LogFormat, installation_id: str) -> None:
    start_logging(role, style)
    signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps Celery from installing its own
    use_broker(installation_id)


def consume(role: Role, supervisor_pid: int) -> None:
    """The solo pool runs tasks in this very process: nothing is forked, and a busy process prefetches nothing."""
    threading.Thread(target=_keep_alive, args=(role, supervisor_pid), daemon=True).start()
    try:
        app.Worker(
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
            sql.run("delete from backscore.process where name = %(name)s", name=PROCESS_NAME)


def _keep_alive(role: Role, supervisor_pid: int) -> None:
    while os.getppid() == supervisor_pid:
        # The clock's heartbeat is its tick, which shows that messages really get through.
        if role != "clock" and not stopping():
            with contextlib.suppress(*DATABASE_ERRORS):
                heartbeat(role)
        time.sleep(HEARTBEAT_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)
