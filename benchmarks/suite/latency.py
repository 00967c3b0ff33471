"""From `submit` to a score in the view, at 100 ms a row: behind a million waiting cases, and when idle.

Tickets come one at a time after a random pause, so that they meet every phase of the tick and of a batch.
"""

import random
import time
from statistics import median

from benchmarks.harness.checks import wait_for
from benchmarks.harness.figures import judge, show
from benchmarks.harness.fixtures import MILLION, blank, waiting_million
from benchmarks.harness.site import SUBMIT, copy_of, fields_of
from benchmarks.harness.tickets import distinct_tickets
from benchmarks.harness.timing import percentile_95, seconds_for


def run(lab):
    arrivals = list(distinct_tickets(1 + lab.size(20, least=3), first=lab.size(MILLION)))
    for name, template in ((f"Behind {lab.size(MILLION):,}", waiting_million(lab)), ("When idle", blank(lab))):
        lab.ardana.configure(row_ms=100)
        chance, delays = random.Random(0), []
        with copy_of(lab, template) as site:
            with site.running():
                submit_and_wait(site, arrivals[0])  # it waits for the start-up too
                for ticket in arrivals[1:]:
                    time.sleep(chance.random())
                    delays.append(seconds_for(submit_and_wait, site, ticket))
            site.check_scores(len(arrivals))
        show(f"{name}: median of {len(delays)}", median(delays), "s")
        judge(f"{name}: 95th percentile", percentile_95(delays), "s", at_most=2)


def submit_and_wait(site, ticket):
    site.sql(SUBMIT, ticket.id, fields_of(ticket))
    wait_for(lambda: site.status_of(ticket.id) == "scored", "a new ticket's score", pause=0.01)
