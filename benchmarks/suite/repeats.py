"""A backlog of nothing but repeats, against one of distinct texts."""

from benchmarks.harness.figures import ROUNDS, judge, ratios, show
from benchmarks.harness.fixtures import fixture
from benchmarks.harness.pace import time_backscore, time_distinct_backlog
from benchmarks.harness.site import copy_of
from benchmarks.harness.tickets import repeated_tickets

TEXTS = 20


def run(lab):
    cases = lab.size(100_000, least=TEXTS)
    backlog = fixture(lab, "repeats", lambda site: site.load(repeated_tickets(cases, TEXTS)))
    repeated, distinct = [], []
    for _ in ROUNDS:
        distinct.append(time_distinct_backlog(lab)[0].rate)
        with copy_of(lab, backlog) as site:
            repeated.append(time_backscore(site, cases, calls=TEXTS)[0].rate)
    show("Distinct texts", distinct, "cases/s")
    show(f"{cases:,} cases with {TEXTS} texts", repeated, "cases/s")
    judge("The rate of repeats over that of distinct texts", ratios(repeated, distinct), "x", at_least=10)
