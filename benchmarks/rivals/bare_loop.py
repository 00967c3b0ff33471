"""The ceiling: an httpx loop with no queue. It reads its share of the tickets first and stores all scores last."""

import signal

import psycopg

from benchmarks.rivals import job


def enqueue():
    with psycopg.connect(job.DATABASE_URL) as connection:
        connection.execute("create sequence share minvalue 0")


def work():
    with psycopg.connect(job.DATABASE_URL) as connection:
        [(share,)] = connection.execute("select nextval('share')")
        tickets = connection.execute("select id, subject, body from ticket order by id").fetchall()
        scores = [(each, job.ask(subject, body)) for each, subject, body in tickets[share :: job.OPTIONS["shares"]]]
        with connection.cursor().copy("copy result (id, score) from stdin") as copy:
            for row in scores:
                copy.write_row(row)
    signal.pause()  # like the other workers, it stays until its CPU time has been read
