"""The life of a Celery process, whether `backscore run` supervises it or `celery -A` started it."""

import contextlib
import ctypes
import gc
import logging
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

from celery import signals
from celery.concurrency import prefork

from backscore.core.database import DATABASE_ERRORS, Database
from backscore.core.errors import UserError
from backscore.core.logs import describe_failure, quieten, start_logging
from backscore.runtime.broker import broker_settings, check_redis
from backscore.runtime.project import database_url
from backscore.runtime.roles import Role, Supervision

PULSE_SECONDS = 4.0

log = logging.getLogger(__name__)
supervision = Supervision.of_this_process()
# In shared memory, because Celery tells only its main process to stop, and then waits for the tasks in its pool.
_stop = multiprocessing.RawValue(ctypes.c_bool)
_main_pid = os.getpid()


def database() -> Database:
    """This process's own: a forked one must not use its parent's connections."""
    return _database_of(os.getpid())


@cache
def _database_of(_pid: int) -> Database:
    return Database(database_url(_required("BACKSCORE_DATABASE_URL")))


def _required(variable: str) -> str:
    if url := os.environ.get(variable, "").strip():
        return url
    raise UserError(f"{variable} is not set. Set it, or use `backscore run`, which can start private servers.")


def stopping() -> bool:
    return bool(_stop.value)


def heartbeat(role: Role) -> None:
    database().value("processes.heartbeat", name=_name(), role=role)


def _name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def celery_settings(roles: Sequence[Role]) -> dict[str, Any]:
    """Those that follow from the two URLs. By default a pool has a process for each slot, or for each role."""
    if supervision:
        settings = broker_settings(os.environ["BACKSCORE_REDIS_URL"], supervision.installation_id)
        return settings | {"worker_enable_remote_control": False, "worker_redirect_stdouts": False}
    try:
        redis_url = check_redis(_required("BACKSCORE_REDIS_URL"))
        with contextlib.closing(database()) as postgres:
            postgres.check_schema()
            settings = broker_settings(redis_url, str(postgres.value("processes.installation_id")))
            processes = postgres.value("processes.count_slots") if "scoring" in roles else len(roles)
    except (UserError, *DATABASE_ERRORS) as error:
        raise SystemExit(f"Error: {describe_failure(error)}") from None
    return settings | {"worker_concurrency": processes}


def manage_processes(pulse: Callable[[], None] | None = None) -> None:
    """Sets up logging and stopping, and has each process that runs tasks call `pulse` every few seconds."""

    def begin() -> None:
        gc.freeze()  # what was imported stays, so no collection need walk through it
        threading.Thread(target=_keep_alive, args=(pulse,), daemon=True).start()

    def begin_unless_forking(sender: Any, **_: object) -> None:
        if not isinstance(sender.pool, prefork.TaskPool):
            begin()

    def begin_if_forked(**_: object) -> None:
        if os.getpid() != _main_pid:  # the solo pool sends this signal too
            begin()

    def stop(**_: object) -> None:
        _stop.value = True

    def leave(**_: object) -> None:
        with (
            contextlib.suppress(*DATABASE_ERRORS),
            contextlib.closing(database()) as postgres,
            postgres.connect() as sql,
        ):
            sql.run("processes.leave", name=_name())

    if supervision:
        start_logging(supervision.role, supervision.log_format)
        signals.setup_logging.connect(lambda **_: None, weak=False)  # keeps Celery from installing its own
    else:
        signals.after_setup_logger.connect(lambda logger, **_: quieten(logger.handlers), weak=False)
    signals.worker_process_init.connect(begin_if_forked, weak=False)
    signals.worker_ready.connect(begin_unless_forking, weak=False)
    signals.worker_shutting_down.connect(stop, weak=False)
    signals.worker_process_shutdown.connect(leave, weak=False)
    signals.worker_shutdown.connect(leave, weak=False)


def _keep_alive(pulse: Callable[[], None] | None) -> None:
    """Ends the program when its supervisor has gone or, without one, when the schema is no longer the one it knows."""
    while not (supervision and os.getppid() != supervision.pid):
        if stopping():
            return
        try:
            if not supervision:
                database().check_schema()
            if pulse:
                pulse()
        except UserError as error:
            log.critical("Stopping. %s", error)
            break
        except Exception as error:
            log.debug("A pulse failed. %s", describe_failure(error))  # the tasks report the same outage
        time.sleep(PULSE_SECONDS)
    os.kill(_main_pid, signal.SIGTERM)
