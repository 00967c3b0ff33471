"""How busy a slow server is kept, and how long another caller of that server waits.

The busy share is the stand-in's own account. At 20 ms a row it spans a change of lease, where a gap could open.
The other caller comes afterwards, so that its rows do not count; its wait is the reply's time less its own row's.
"""

import random
import time

import httpx

from backscore.cases.text.preparing import EMAIL
from backscore.demo.emails import as_email
from backscore.demo.tickets import sample_tickets
from benchmarks.harness.checks import require
from benchmarks.harness.figures import judge
from benchmarks.harness.fixtures import blank, waiting
from benchmarks.harness.pace import BACKLOG, wait_for_first_ticket
from benchmarks.harness.site import CONCURRENCY, copy_of
from benchmarks.harness.tickets import QUESTION, START, Ticket
from benchmarks.harness.timing import percentile_95, seconds_for
from worker.scoring import HOLD_SECONDS

OTHER_REQUEST = {"model": "stand-in", "state": "Hello.", "questions": {"q": {"type": "noul", "instructions": "Kind?"}}}


def run(lab):
    for row_ms, seconds in ((20, HOLD_SECONDS + 4), (150, 10)):
        lab.reset()
        lab.ardana.configure(row_ms=row_ms)
        with copy_of(lab, waiting(lab, lab.size(BACKLOG, least=1000))) as site:
            with site.running():
                wait_for_first_ticket(lab.ardana)
                lab.ardana.reset_stats()
                time.sleep(lab.size(seconds, least=3))
                stats = lab.ardana.stats()
                waits = rows_waited(lab.ardana, row_ms / 1000, lab.size(20, least=3))
                require(site.progress().pending, "The backlog ran out before the measurement ended.")
            site.check_scores(stats.rows)
        judge(f"{row_ms} ms a row: server busy", 100 * stats.busy_share, "%", at_least=99)
        judge(f"{row_ms} ms a row: most requests in flight", stats.max_in_flight, at_most=CONCURRENCY)
        judge(f"{row_ms} ms a row: another caller's wait, 95th percentile", percentile_95(waits), "rows", at_most=2)
    lab.reset()
    judge("20 ms a row, with email-v1, learning and events: server busy", busy_with_all_on(lab), "%", at_least=99)


def busy_with_all_on(lab):
    samples, chance = sample_tickets(lab.size(6000, least=1500), 3, START), random.Random(0)
    tickets = [
        Ticket(each.id, each.created_at, each.subject, as_email(each.body, chance), each.brand) for each in samples
    ]
    with copy_of(lab, blank(lab)) as site:
        site.question |= {"preprocessing": EMAIL, "learn": True, "act": {"precision": 0.9}}
        site.apply()
        site.load(tickets[:500])
        for each in samples[:500]:
            site.sql("select backscore.label(%s, %s, %s)", each.id, QUESTION, str(each.refund))
        site.command("run", "--until-idle")
        site.load(tickets[500:])
        lab.reset()
        lab.ardana.configure(row_ms=20)
        with site.running():
            wait_for_first_ticket(lab.ardana)
            lab.ardana.reset_stats()
            time.sleep(lab.size(HOLD_SECONDS + 4, least=3))
            share = lab.ardana.stats().busy_share
            require(site.progress().pending, "The backlog ran out before the measurement ended.")
        require(site.value("select count(learner_id) from backscore.scores") > 500, "No learner was applied.")
    return 100 * share


def rows_waited(ardana, row_seconds, calls):
    """To one decimal, because the reply's time also holds a millisecond of HTTP."""
    waits, chance = [], random.Random(0)
    with httpx.Client(base_url=ardana.url, trust_env=False) as client:
        for _ in range(calls):
            time.sleep(chance.uniform(1, 2) * row_seconds)  # so as to arrive at any point of a row
            seconds = seconds_for(lambda: client.post("/v1/systemone", json=OTHER_REQUEST).raise_for_status())
            waits.append(round(seconds / row_seconds - 1, 1))
    return waits
