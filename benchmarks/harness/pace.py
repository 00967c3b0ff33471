"""Timing steady work, for Backscore and its rivals alike: from the first ticket's answer to the last score stored.

Start-up and enqueueing are left out. CPU time is that of the workers, Postgres and Redis, and not the stand-in's.
"""

import time
from dataclasses import dataclass

from backscore.ardana.identity import CANARY_TEXTS
from benchmarks.harness.checks import require, wait_for
from benchmarks.harness.fixtures import waiting
from benchmarks.harness.processes import cpu_seconds, peak_mb, scoring_processes
from benchmarks.harness.site import CONCURRENCY, copy_of

BACKLOG = 20_000


@dataclass(frozen=True)
class Pace:
    rate: float
    cpu_ms: float


def tickets_asked(ardana):
    return {text: times for text, times in ardana.asked().items() if text not in CANARY_TEXTS}


def wait_for_first_ticket(ardana):
    """Returns how many had been asked about by the time that was noticed."""
    return len(wait_for(lambda: tickets_asked(ardana), "the first ticket", pause=0.01))


def time_steady_work(lab, workers, count_stored, cases, calls):
    """Postgres is not polled until the stand-in has answered `calls`, so that watching adds nothing to its CPU time."""
    processes = [*workers, *lab.server_processes()]
    head_start = wait_for_first_ticket(lab.ardana)
    began, cpu_before = time.perf_counter(), cpu_seconds(processes)
    wait_for(lambda: lab.ardana.stats().rows >= calls, "the last answer", seconds=600, pause=0.04)
    stored = wait_for(lambda: (stored := count_stored()) >= cases and stored, "the last score", 600, pause=0.02)
    seconds, cpu = time.perf_counter() - began, cpu_seconds(processes) - cpu_before
    require(lab.ardana.stats().max_in_flight <= CONCURRENCY, "The server saw too many requests at once.")
    timed = max(1, stored - head_start)
    return Pace(timed / seconds, 1000 * cpu / timed)


def time_backscore(site, cases, calls):
    """Runs until `cases` more are scored. Returns the pace, and the peak memory of the largest scoring process."""
    lab, scored_before, since = site.lab, site.progress().scored, site.now()
    lab.reset()
    with site.running() as run:
        pace = time_steady_work(lab, [run], lambda: site.progress().scored - scored_before, cases, calls)
        memory = max(peak_mb(process.pid) for process in scoring_processes(run))
    site.check_scores(cases, since)
    asked = tickets_asked(lab.ardana)
    require(len(asked) >= calls, f"The server was asked about {len(asked):,} texts, not {calls:,}.")
    require(max(asked.values()) == 1, "The server was asked about some text twice.")
    return pace, memory


def time_distinct_backlog(lab):
    """Run it right beside what it is compared with, because a shared machine's speed drifts within minutes."""
    cases = lab.size(BACKLOG)
    with copy_of(lab, waiting(lab, cases)) as site:
        return time_backscore(site, cases, cases)
