"""Holding one of a server's slots."""

import contextlib
import threading
import time
import uuid
from collections.abc import Iterator
from typing import Self

from backscore.ardana.client import Ardana
from backscore.ardana.faults import ServerFault
from backscore.core.database import DATABASE_ERRORS, Database

LEASE_SECONDS = 8.0
RENEW_SECONDS = 1.0
# Its holder gives a lease up this much earlier than the database does, and has hung up before anyone can take it.
MARGIN_SECONDS = 1.0


class Lease:
    """Renews itself on a timer while it is entered, also during a long request."""

    def __init__(self, database: Database, token: uuid.UUID, server_key: int, granted_at: float) -> None:
        self.token = token
        self.server_key = server_key
        self._database = database
        self._renewed_at = granted_at
        self._ended = threading.Event()

    @classmethod
    def take(cls, database: Database) -> Self | None:
        """Any free slot for which there is work."""
        return cls._acquire(database, "slots.take")

    @classmethod
    def borrow(cls, database: Database, server_key: int, patience: float, *, alone: bool = False) -> Self | None:
        """A slot of this server, or all of them to have it `alone`. Workers step aside after their batch."""
        give_up = time.monotonic() + patience
        while True:
            lease = cls._acquire(database, "slots.borrow", server=server_key, alone=alone)
            if lease or time.monotonic() >= give_up:
                return lease
            time.sleep(0.1)

    @classmethod
    def _acquire(cls, database: Database, statement: str, **parameters: object) -> Self | None:
        token, asked_at = uuid.uuid4(), time.monotonic()
        server_key = database.value(statement, token=token, seconds=LEASE_SECONDS, **parameters)
        return None if server_key is None else cls(database, token, server_key, asked_at)

    def lost(self) -> bool:
        return time.monotonic() > self._renewed_at + LEASE_SECONDS - MARGIN_SECONDS

    def __enter__(self) -> Self:
        threading.Thread(target=self._keep, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        with contextlib.suppress(*DATABASE_ERRORS):  # then it runs out by itself
            self._expire_in(0)

    def _keep(self) -> None:
        while not self._ended.wait(RENEW_SECONDS) and not self.lost():
            asked_at = time.monotonic()
            with contextlib.suppress(*DATABASE_ERRORS):
                self._renewed_at = asked_at if self._expire_in(LEASE_SECONDS) else -LEASE_SECONDS

    def _expire_in(self, seconds: float) -> bool:
        with self._database.connect() as sql:
            return sql.run("slots.renew", token=self.token, seconds=seconds) > 0


@contextlib.contextmanager
def borrowed(database: Database, url: str, patience: float, *, alone: bool = False) -> Iterator[Ardana]:
    """A connection to a server that counts toward its concurrency limit, if workers know the server at all."""
    with database.connect() as sql:
        key = sql.is_set_up() and sql.value("slots.server_key", url=url)
    if not key:
        with Ardana(url, cancelled=lambda: False) as ardana:
            yield ardana
        return
    lease = Lease.borrow(database, key, patience, alone=alone)
    if lease is None:
        raise ServerFault("A long request or another command is using it. Try again in a moment.")
    with lease, Ardana(url, cancelled=lease.lost) as ardana:
        yield ardana
