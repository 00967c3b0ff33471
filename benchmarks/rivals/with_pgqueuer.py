"""One pgqueuer job per ticket, on asyncpg and uvloop, with its default, durable tables."""

import asyncpg
from pgqueuer import AsyncpgDriver, Queries, QueueManager

from benchmarks.rivals import job


async def _queries():
    return Queries(AsyncpgDriver(await asyncpg.connect(job.DATABASE_URL)))


async def enqueue():
    queries, payloads = await _queries(), [ticket_id.encode() for ticket_id in job.ticket_ids()]
    await queries.install()
    await queries.enqueue(["score"] * len(payloads), payloads, [0] * len(payloads))


async def work():
    manager, scorer = QueueManager(await _queries()), job.AsyncJob()
    await scorer.open()

    @manager.entrypoint("score", concurrency_limit=job.OPTIONS.get("concurrency_limit", 0))
    async def score(queued):
        await scorer.score_ticket(queued.payload.decode())

    await manager.run(batch_size=job.OPTIONS["batch"], max_concurrent_tasks=job.OPTIONS.get("picked"))
