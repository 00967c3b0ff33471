"""One asynchronous procrastinate job per ticket, on uvloop."""

from procrastinate import App, PsycopgConnector

from benchmarks.rivals import job

app = App(connector=PsycopgConnector(conninfo=job.DATABASE_URL, min_size=job.OPTIONS["connections"]))
scorer = job.AsyncJob()


@app.task(name="score")
async def score_ticket(ticket_id):
    await scorer.score_ticket(ticket_id)


async def enqueue():
    async with app.open_async():
        await app.schema_manager.apply_schema_async()
        await score_ticket.batch_defer_async(*({"ticket_id": ticket_id} for ticket_id in job.ticket_ids()))


async def work():
    await scorer.open()
    async with app.open_async():
        await app.run_worker_async(
            concurrency=job.OPTIONS["concurrency"], delete_jobs=job.OPTIONS["delete_jobs"], listen_notify=False
        )
