"""The rivals' other set-ups, once each, to see whether those in `queues` are the fastest on this machine."""

from benchmarks.harness.figures import note
from benchmarks.rivals.race import CELERY, CELERY_THREADS, PGQUEUER, PGQUEUER_WITH_LIMIT, PROCRASTINATE, time_rival

SET_UPS = (
    CELERY,
    CELERY.varied(prefetch=4),
    CELERY_THREADS,
    CELERY.varied(1, pool="prefork", concurrency=2),
    PGQUEUER,
    PGQUEUER.varied(batch=10, picked=None),
    PGQUEUER.varied(connections=10),
    PGQUEUER.varied(blocking=False),
    PGQUEUER.varied(1, blocking=False),
    PGQUEUER_WITH_LIMIT,
    PGQUEUER_WITH_LIMIT.varied(2),
    PROCRASTINATE,
    PROCRASTINATE.varied(concurrency=2),
    PROCRASTINATE.varied(delete_jobs="successful"),
    PROCRASTINATE.varied(1, blocking=False),
)


def run(lab):
    for rival in SET_UPS:
        pace = time_rival(lab, rival, lab.size(3000))
        note(f"{pace.rate:6,.0f} cases/s {pace.cpu_ms:5.2f} CPU ms  {rival.module}: {rival}")
