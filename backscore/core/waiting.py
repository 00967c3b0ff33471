"""Waiting for other people's transactions without getting in anyone's way."""

import time
from collections.abc import Callable
from typing import TypeVar

from psycopg.errors import DeadlockDetected, LockNotAvailable

from backscore.core.database import DATABASE_ERRORS, Database, Sql, driver_error
from backscore.core.errors import UserError

Result = TypeVar("Result")

_REST_SECONDS = 0.5


def with_short_waits(database: Database, work: Callable[[Sql], Result], seconds: float, undone: str) -> Result:
    """Does the work in a transaction, which starts over whenever it has waited half a second for a lock.

    So what it has locked is soon free again, and in a deadlock it gives way before Postgres picks an app as the victim.
    After `seconds` it refuses, with a message that begins with `undone`.
    """
    give_up = time.monotonic() + seconds
    while True:
        try:
            with database.transaction() as sql:
                sql.script("waiting.briefly")
                return work(sql)
        except DATABASE_ERRORS as error:
            if not is_lock_conflict(error):
                raise
        if time.monotonic() > give_up:
            raise UserError(
                f"{undone}: an open transaction, such as an import or an app's, has kept what this needs locked for "
                f"{seconds:.0f} seconds. Try again when it has ended."
            )
        time.sleep(_REST_SECONDS)


def is_lock_conflict(error: BaseException) -> bool:
    return isinstance(driver_error(error), LockNotAvailable | DeadlockDetected)
