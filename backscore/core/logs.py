"""Logs: one line an event, as text or JSON."""

import logging
import time
import traceback
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from psycopg import OperationalError

from backscore.core.database import DATABASE_ERRORS, as_json, describe_error, driver_error
from backscore.core.errors import UserError

LogFormat = Literal["text", "json", "quiet"]


def describe_failure(error: BaseException) -> str:
    """An unforeseen error's message could quote a ticket, so this gives its type and all its frames instead."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, DATABASE_ERRORS):
        is_outage = isinstance(driver_error(error), OperationalError)
        return f"Postgres: {describe_error(error)}" + ("" if is_outage else _frames(error))
    if isinstance(error, OSError) or type(error).__module__.startswith(("redis", "kombu")):
        return f"{type(error).__name__}: {error}"
    return type(error).__name__ + _frames(error)


def _frames(error: BaseException) -> str:
    """Innermost first, as ` at maps/refit.py:40 in check, from scheduler/celery.py:12 in refit`."""
    places = [
        f"{'/'.join(Path(frame.filename).parts[-2:])}:{frame.lineno} in {frame.name}"
        for frame in reversed(traceback.extract_tb(error.__traceback__))
    ]
    return f" at {', from '.join(places)}" if places else ""


class _OneLine(logging.Formatter):
    def __init__(self, role: str, as_object: bool) -> None:
        super().__init__()
        self._role = role
        self._as_object = as_object

    def format(self, record: logging.LogRecord) -> str:
        message = record.getMessage()
        if record.exc_info and record.exc_info[1]:
            message += f" {describe_failure(record.exc_info[1])}"
        message = " ".join(message.split())
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="seconds")
        level = record.levelname.lower()
        if self._as_object:
            return as_json(
                {"time": moment, "level": level, "role": self._role, "pid": record.process, "event": message}
            )
        return f"{moment} {level} {self._role}[{record.process}] {message}"


class _OnceAMinute(logging.Filter):
    """An outage repeats its warning at every tick."""

    def __init__(self) -> None:
        super().__init__()
        self._said: dict[str, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING:
            return True
        now, message = time.monotonic(), record.getMessage()
        self._said = {said: at for said, at in self._said.items() if at > now - 60}
        return self._said.setdefault(message, now) is now


def quieten(handlers: Iterable[logging.Handler]) -> None:
    for handler in handlers:
        handler.addFilter(_OnceAMinute())


def start_logging(role: str, style: LogFormat) -> None:
    """To standard error. `quiet` keeps only what nothing else would show, for use under a progress bar."""
    handler = logging.StreamHandler()
    handler.setFormatter(_OneLine(role, as_object=style == "json"))
    quieten([handler])
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for package in ("worker", "scheduler", "backscore"):
        logging.getLogger(package).setLevel(logging.CRITICAL if style == "quiet" else logging.INFO)
