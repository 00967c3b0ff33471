"""`submit` against a bare INSERT, and eight writers that add, edit and label cases while those are scored."""

import contextlib
import random
import time
from concurrent.futures import ThreadPoolExecutor

from psycopg.errors import DeadlockDetected

from benchmarks.harness.checks import require, wait_for
from benchmarks.harness.figures import ROUNDS, judge, ratios, show
from benchmarks.harness.fixtures import waiting
from benchmarks.harness.pace import BACKLOG
from benchmarks.harness.site import SUBMIT, copy_of, fields_of
from benchmarks.harness.tickets import QUESTION, distinct_tickets

INSERT = "insert into public.plain (id, fields) values (%s, %s)"
WRITERS = 8


def run(lab):
    backlog = lab.size(BACKLOG, least=400)
    with copy_of(lab, waiting(lab, backlog)) as site:
        compare_with_insert(site, backlog, lab.size(2000))
    with copy_of(lab, waiting(lab, backlog)) as site:
        write_while_scoring(site, backlog, lab.size(150, least=5))


def compare_with_insert(site, backlog, calls):
    site.sql("create table public.plain (id text primary key, fields jsonb, created_at timestamptz default now())")
    added = 0

    def time_both(transaction):
        nonlocal added
        rows = [(ticket.id, fields_of(ticket)) for ticket in distinct_tickets(calls, first=backlog + added)]
        added += calls
        return [time_calls(site.connection, statement, rows, transaction) for statement in (INSERT, SUBMIT)]

    inserts, submits = zip(*(time_both(contextlib.nullcontext) for _ in ROUNDS), strict=True)
    show("INSERT, each committed", list(inserts), "ms")
    show("submit, each committed", list(submits), "ms")
    judge("submit's time over INSERT's", ratios(submits, inserts), "x", at_most=3)
    inserts, submits = zip(*(time_both(site.connection.transaction) for _ in ROUNDS), strict=True)
    show("The same in one transaction, where no commit hides the difference", ratios(submits, inserts), "x")
    require(
        site.progress().pending - backlog == site.value("select count(*) from public.plain") == added,
        "Rows are missing.",
    )


def time_calls(connection, statement, rows, transaction):
    began = time.perf_counter()
    with transaction():
        for row in rows:
            connection.execute(statement, row)
    return 1000 * (time.perf_counter() - began) / len(rows)


def write_while_scoring(site, backlog, transactions):
    site.lab.ardana.configure(row_ms=0.5 / site.lab.options.scale)
    with site.running(), ThreadPoolExecutor(WRITERS) as pool:
        wait_for(lambda: site.progress().scored, "scoring to begin")
        committed = sum(pool.map(lambda writer: write(site, writer, backlog, transactions), range(WRITERS)))
        site.lab.ardana.configure(row_ms=0)
        site.wait_until_scored()
    site.check_scores(backlog + committed)
    show(f"Transactions that {WRITERS} writers committed while scoring ran", committed)
    # Postgres's own count includes the deadlocks whose victim was a worker.
    deadlocks = site.value("select deadlocks from pg_stat_database where datname = current_database()")
    judge("Deadlocks", max(deadlocks, WRITERS * transactions - committed), at_most=0)


def write(site, writer, backlog, transactions):
    """Returns how many committed. No two writers share a case, so any deadlock is one with scoring."""
    chance, committed = random.Random(writer), 0
    newest_own = range(backlog - 1 - writer, backlog // 2, -WRITERS)
    with site.connect() as connection:
        for ticket in distinct_tickets(transactions, first=backlog + writer * transactions):
            with contextlib.suppress(DeadlockDetected):
                with connection.transaction():
                    connection.execute(SUBMIT, [ticket.id, fields_of(ticket)])
                    for number in chance.sample(newest_own, 3):
                        connection.execute(SUBMIT, [f"T{number}", fields_of(ticket)])
                    connection.execute("select backscore.label(%s, %s, 'yes')", [f"T{number}", QUESTION])
                committed += 1
    return committed
