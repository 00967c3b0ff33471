"""Running one rival over a backlog."""

import contextlib
import json
import sys
from dataclasses import dataclass

import psycopg

from benchmarks.harness.checks import check_scores
from benchmarks.harness.pace import time_steady_work
from benchmarks.harness.processes import in_background, run_to_end
from benchmarks.harness.site import CONCURRENCY
from benchmarks.harness.tickets import create_plain_table, distinct_tickets


@dataclass(frozen=True)
class Rival:
    module: str
    processes: int
    options: dict

    def varied(self, processes=None, **options):
        return Rival(self.module, processes or self.processes, self.options | options)

    def __str__(self):
        return ", ".join(f"{name} {value}" for name, value in ({"processes": self.processes} | self.options).items())


# The fastest set-ups that `python -m benchmarks tuning` found. Each of two processes has one request in flight, which
# holds the limit only as long as nobody starts a third.
CELERY = Rival("with_celery", 2, {"pool": "solo", "concurrency": 1, "prefetch": 64})
CELERY_THREADS = CELERY.varied(pool="threads", concurrency=4)  # the same CPU time, and commits overlap
PGQUEUER = Rival("with_pgqueuer", 2, {"batch": 100, "picked": 400, "connections": 4, "blocking": True})
PROCRASTINATE = Rival(
    "with_procrastinate", 2, {"concurrency": 8, "delete_jobs": "never", "connections": 4, "blocking": True}
)
BARE_LOOP = Rival("bare_loop", 2, {"shares": 2})
# As Backscore does, this one holds the limit however many workers there are.
PGQUEUER_WITH_LIMIT = PGQUEUER.varied(1, concurrency_limit=CONCURRENCY, batch=2, picked=None, connections=2)


def time_rival(lab, rival, cases, row_ms=0):
    with lab.database() as database, psycopg.connect(lab.url(database), autocommit=True) as connection:
        create_plain_table(connection, distinct_tickets(cases))
        connection.execute("create table result (id text primary key, score float8, at timestamptz default now())")
        command = [sys.executable, "-m", "benchmarks.rivals", rival.module]
        environment = {
            "RIVAL_DATABASE_URL": lab.url(database),
            "RIVAL_REDIS_URL": lab.redis_url,
            "RIVAL_ARDANA_URL": lab.ardana.url,
            "RIVAL_OPTIONS": json.dumps(rival.options),
            "RIVAL_IN_FLIGHT": str(CONCURRENCY // rival.processes),
            "C_FORCE_ROOT": "1",
        }
        lab.reset()
        lab.ardana.configure(row_ms=row_ms)
        run_to_end([*command, "enqueue"], environment)
        connection.execute("analyze")

        def count_stored():
            return connection.execute("select count(*) from result").fetchone()[0]

        with contextlib.ExitStack() as stack:
            workers = [
                stack.enter_context(in_background([*command, "work"], environment, lab.scratch / f"{database}.log"))
                for _ in range(rival.processes)
            ]
            pace = time_steady_work(lab, workers, count_stored, cases, cases)
        stored = connection.execute("select id, subject, body, score from result join ticket using (id)").fetchall()
        check_scores(stored, cases)
        return pace


def check_limit(lab, rival):
    """Requests cannot pile up in a server that answers at once, so only a slow one shows that the limit holds."""
    time_rival(lab, rival, cases=40, row_ms=10)
