"""Every fault once, in an order drawn from --seed, while two workers score 100,000 cases.

Scoring has resumed when, after the fault's cause ended, a tick has arrived, every slot's lease was renewed and an
answer was stored. Ticks and renewals come once a second, so a second means that nothing had stopped.
The server takes up to a millisecond a row, because only a server that takes time can see too many requests at once.
"""

import contextlib
import random
import time

from backscore.ardana.slots import LEASE_SECONDS
from benchmarks.harness.checks import check_scores, require, wait_for
from benchmarks.harness.cluster import Cluster
from benchmarks.harness.figures import judge, show
from benchmarks.harness.fixtures import waiting
from benchmarks.harness.site import CONCURRENCY, copy_of
from benchmarks.harness.tickets import distinct_tickets
from benchmarks.harness.timing import seconds_for

RESUMED = """
    select (select bool_and(expires_at > ended + term) from backscore.slot
            where server_key in (select key from backscore.slot_in_use))
       and (select max(answered_at) from backscore.server) > ended
       and (select max(seen_at) from backscore.process where role = 'tick') > ended
    from (values (%s::timestamptz, %s * interval '1 second')) given (ended, term)
"""
# A renewal that its process sent just before it was killed may still arrive.
LATE_RENEWAL_SECONDS = 0.2


def run(lab):
    cases, chance = lab.size(100_000, least=1000), random.Random(lab.options.seed)
    with copy_of(lab, waiting(lab, cases)) as site:
        row_ms = 100_000 / cases  # a smaller backlog must last as long
        with contextlib.ExitStack() as stack:
            cluster = Cluster(site, stack, chance, {ticket.id: ticket for ticket in distinct_tickets(cases)}, row_ms)
            delays = strike_all(site, cluster, chance, cases)
            lab.ardana.configure(row_ms=0.5)
            site.wait_until_scored()
        cluster.collect_counts()
        check_outcome(site, cluster.expected)
    show("Cases with exactly one right score, and none failed", len(cluster.expected))
    show("Calls repeated, those that a faulty server turned down included", cluster.asked.total() - len(cluster.asked))
    judge("Longest time to resume", max(delays), "s", at_most=20)
    judge("Most requests in flight", cluster.most_in_flight, at_most=CONCURRENCY)


def strike_all(site, cluster, chance, cases):
    """Returns the seconds that scoring took to resume after each fault."""
    faults, delays = list(cluster.faults().items()), []
    chance.shuffle(faults)
    wait_for(lambda: site.progress().scored > cases // 100, "scoring to begin")
    for name, strike in faults:
        time.sleep(chance.uniform(0.5, 1.5))
        require(site.progress().pending, f"The backlog ran out before {name}.")
        strike()
        delays.append(seconds_for(wait_until_resumed, site))
        show(f"Resumed after {name}", delays[-1], "s")
    return delays


def wait_until_resumed(site):
    ended = site.now()
    wait_for(lambda: site.value(RESUMED, ended, LEASE_SECONDS + LATE_RENEWAL_SECONDS), "scoring to resume", pause=0.1)


def check_outcome(site, expected):
    """Against the texts that were sent in, not those in the database, so that a lost edit shows."""
    rows = site.sql("select case_id, status, stale, p_raw from backscore.scores")
    require({row.case_id for row in rows} == expected.keys(), "A case was lost, or a forgotten one is still there.")
    require(all(row.status == "scored" and not row.stale for row in rows), "Some case is failed, pending or stale.")
    check_scores(
        [(row.case_id, expected[row.case_id].subject, expected[row.case_id].body, row.p_raw) for row in rows],
        len(expected),
    )
    scored_twice = site.sql(
        "select 1 from backscore.score where not void group by case_key, revision having count(*) > 1"
    )
    require(not scored_twice, "Some revision was given two scores.")
