"""Scoring a backlog of emails under email-v1, against the same messages as plain text, and a new email behind it."""

import random
import time
from statistics import median

from backscore.cases.text.preparing import DEFAULT_MAX_CHARS, EMAIL
from backscore.demo.emails import as_email
from benchmarks.harness.checks import require
from benchmarks.harness.figures import judge, show
from benchmarks.harness.fixtures import blank
from benchmarks.harness.pace import BACKLOG, tickets_asked, time_distinct_backlog, time_steady_work
from benchmarks.harness.site import copy_of
from benchmarks.harness.tickets import distinct_tickets
from benchmarks.harness.timing import percentile_95, seconds_for
from benchmarks.suite.latency import submit_and_wait


def run(lab):
    cases = lab.size(BACKLOG)
    plain = time_distinct_backlog(lab)[0]
    with copy_of(lab, blank(lab)) as site:
        site.question |= {"preprocessing": EMAIL, "max_chars": DEFAULT_MAX_CHARS}
        site.apply()
        site.load(emails(cases))
        lab.reset()
        with site.running() as running:
            email = time_steady_work(lab, [running], lambda: site.progress().scored, cases, cases)
        require(not any("<" in text or "wrote:" in text for text in tickets_asked(lab.ardana)), "Markup was sent.")
        delays = delays_behind_a_backlog(lab, site, cases)
    for name, pace in (("plain-text-v1", plain), (EMAIL, email)):
        show(name, pace.rate, "cases/s")
        show(f"{name}: CPU for each case", pace.cpu_ms, "ms")
    show(f"A new email behind {cases:,}: median of {len(delays)}", median(delays), "s")
    judge("A new email: 95th percentile", percentile_95(delays), "s", at_most=2)


def emails(count, first=0):
    chance = random.Random(first)
    return [ticket._replace(body=as_email(ticket.body, chance)) for ticket in distinct_tickets(count, first)]


def delays_behind_a_backlog(lab, site, cases):
    site.load(emails(cases, first=cases))
    lab.ardana.configure(row_ms=100)
    first, *arrivals = emails(1 + lab.size(20, least=5), first=2 * cases)
    chance, delays = random.Random(0), []
    with site.running():
        submit_and_wait(site, first)  # it waits for the start-up too
        for ticket in arrivals:
            time.sleep(chance.random())
            delays.append(seconds_for(submit_and_wait, site, ticket))
    return delays
