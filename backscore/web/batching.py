"""Serving many requests with one call to the database."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Generic, TypeVar

from backscore.core.database import Database, Sql

Item = TypeVar("Item")
Result = TypeVar("Result")


class Batcher(Generic[Item, Result]):
    """Turns a function of many items into a coroutine of one.

    An item goes at once if no call is running. Those that come during a call share the next, so any number of
    requests needs one connection.
    """

    def __init__(self, database: Database, work: Callable[[Sql, list[Item]], Sequence[Result]], most: int) -> None:
        self._database, self._work, self._most = database, work, most
        self._waiting: list[tuple[Item, asyncio.Future[Result]]] = []
        self._draining: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1)  # its own, so that slow pages cannot crowd it out

    async def __call__(self, item: Item) -> Result:
        result: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting.append((item, result))
        if not self._draining or self._draining.done():
            self._draining = asyncio.create_task(self._drain())
        return await result

    async def _drain(self) -> None:
        loop = asyncio.get_running_loop()
        while self._waiting:
            batch, self._waiting = self._waiting[: self._most], self._waiting[self._most :]
            call = loop.run_in_executor(self._thread, self._call, [item for item, _ in batch])
            await asyncio.wait([call])
            for place, (_, result) in enumerate(batch):
                if result.cancelled():
                    continue
                if error := call.exception():
                    result.set_exception(error)
                else:
                    result.set_result(call.result()[place])

    def _call(self, items: list[Item]) -> Sequence[Result]:
        with self._database.connect() as sql:
            return self._work(sql, items)
