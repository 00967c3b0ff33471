"""One Celery task per ticket, acknowledged after its score is stored, with no results, events or gossip."""

import os

from celery import Celery

from benchmarks.rivals import job

app = Celery("rival", broker=os.environ["RIVAL_REDIS_URL"])
app.conf.update(
    task_acks_late=True,
    task_ignore_result=True,
    worker_disable_rate_limits=True,
    worker_enable_remote_control=False,
    worker_prefetch_multiplier=job.OPTIONS["prefetch"],
)
score_ticket = app.task(name="score")(job.score_ticket)


def enqueue():
    with app.producer_or_acquire() as producer:
        for ticket_id in job.ticket_ids():
            score_ticket.apply_async([ticket_id], producer=producer)


def work():
    pool = [f"--pool={job.OPTIONS['pool']}", f"--concurrency={job.OPTIONS['concurrency']}"]
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel=WARNING"]
    app.worker_main(["worker", f"--hostname=rival{os.getpid()}", *pool, *quiet])
