"""Two workers and a scheduler on one backlog, and each fault that can strike them.

A fault is a method that returns when its cause has ended. What was killed is started again, as an init system would.
"""

import signal
import time
from collections import Counter
from functools import partial

from backscore.ardana.slots import LEASE_SECONDS
from benchmarks.harness.checks import wait_for
from benchmarks.harness.pace import tickets_asked
from benchmarks.harness.processes import scoring_processes, signal_group
from benchmarks.harness.site import SUBMIT, fields_of
from benchmarks.harness.tickets import distinct_tickets

OUTAGE_SECONDS = 2


class Cluster:
    """`expected` is each case's ticket by its id, and is kept true through edits and forgets."""

    def __init__(self, site, stack, chance, expected, row_ms):
        self._site, self._lab, self._stack, self._chance, self.expected = site, site.lab, stack, chance, expected
        self._row_ms = row_ms
        self._lab.ardana.configure(row_ms=row_ms)
        self._new_texts = distinct_tickets(len(expected), first=len(expected))
        self._workers = [self._start("worker"), self._start("worker")]
        self._scheduler = self._start("scheduler")
        self.asked, self.most_in_flight = Counter(), 0

    def faults(self):
        return {
            "kill -9 of a scoring process": self._kill_scoring_process,
            "kill -9 of a worker": self._kill_worker,
            "kill -9 of the scheduler": self._kill_scheduler,
            "a worker frozen past its leases": self._freeze_worker,
            "Redis flushed": lambda: self._lab.broker().flushall(),
            "Redis restarted": partial(self._restart, self._lab.redis),
            "Redis away for a minute": self._take_redis_away,
            "Postgres restarted": self._restart_postgres,
            "Ardana refused": self._stop_ardana,
            **{f"Ardana {fault}": partial(self._break_ardana, fault) for fault in ("503", "500", "401", "html", "cut")},
            "a dashboard's open transaction": self._open_transaction,
            "edits in flight": self._edit_in_flight,
            "forgets in flight": self._forget_in_flight,
        }

    def collect_counts(self):
        """Before the stand-in is stopped, which loses its counts, and at the end."""
        self.asked.update(tickets_asked(self._lab.ardana))
        self.most_in_flight = max(self.most_in_flight, self._lab.ardana.stats().max_in_flight)

    def _start(self, role):
        return self._stack.enter_context(self._site.running(role))

    def _at_work(self):
        """A worker and one of its processes that is connected to the stand-in, so that no fault strikes thin air."""
        port = int(self._lab.ardana.url.rpartition(":")[2])

        def connected():
            return [
                (worker, process)
                for worker in self._workers
                for process in scoring_processes(worker)
                if any(link.raddr and link.raddr.port == port for link in process.net_connections())
            ]

        return self._chance.choice(wait_for(connected, "a process at work"))

    def _kill_scoring_process(self):
        self._at_work()[1].kill()

    def _kill_worker(self):
        worker, _ = self._at_work()
        self._workers[self._workers.index(worker)] = self._replace(worker, "worker")

    def _kill_scheduler(self):
        self._scheduler = self._replace(self._scheduler, "scheduler")

    def _replace(self, supervisor, role):
        signal_group(supervisor, signal.SIGKILL)
        supervisor.wait()
        time.sleep(OUTAGE_SECONDS)
        return self._start(role)

    def _freeze_worker(self):
        worker, _ = self._at_work()
        signal_group(worker, signal.SIGSTOP)
        time.sleep(LEASE_SECONDS + OUTAGE_SECONDS)
        signal_group(worker, signal.SIGCONT)

    def _restart(self, server, seconds=OUTAGE_SECONDS):
        server.stop()
        time.sleep(seconds)
        server.start()

    def _take_redis_away(self):
        """Running shifts go on without Redis, and at full pace would use up the backlog."""
        self._lab.ardana.configure(row_ms=20 * self._row_ms)
        self._restart(self._lab.redis, 60)
        self._lab.ardana.configure(row_ms=self._row_ms)

    def _restart_postgres(self):
        self._site.disconnect()
        self._restart(self._lab.postgres)

    def _stop_ardana(self):
        self.collect_counts()
        self._restart(self._lab.ardana)

    def _break_ardana(self, fault):
        self._lab.ardana.configure(fault=fault)
        time.sleep(OUTAGE_SECONDS)
        self._lab.ardana.configure(fault=None)

    def _open_transaction(self):
        """It stays open through the faults that follow, until Postgres is restarted or the backlog ends."""
        dashboard = self._site.connect()
        self._stack.callback(dashboard.close)
        dashboard.execute("begin isolation level repeatable read")
        dashboard.execute("select * from backscore.daily")

    def _in_flight(self):
        statement = (
            "select case_id from backscore.claim join backscore.ticket on key = case_key where lease is not null"
        )
        ids = sorted({row.case_id for row in wait_for(lambda: self._site.sql(statement), "a claim", pause=0.01)})
        return self._chance.sample(ids, min(len(ids), 25))

    def _edit_in_flight(self):
        for case_id in self._in_flight():
            self.expected[case_id] = next(self._new_texts)
            self._site.sql(SUBMIT, case_id, fields_of(self.expected[case_id]))

    def _forget_in_flight(self):
        for case_id in self._in_flight():
            del self.expected[case_id]
            self._site.sql("select backscore.forget(%s)", case_id)
