"""Learning from text: a refit on 100,000 labels, applying its learner, and a new ticket's wait for its value.

The texts are invented, and as long as the complaints are: about 1,100 characters.
"""

import random
import time
from statistics import median

from backscore.core.database import Database
from backscore.maps.learned_values import apply_a_batch
from benchmarks.harness.checks import require, wait_for
from benchmarks.harness.figures import judge, show
from benchmarks.harness.filling import score_waiting
from benchmarks.harness.fixtures import blank
from benchmarks.harness.site import SUBMIT, copy_of, fields_of
from benchmarks.harness.tickets import GAP, START, Ticket
from benchmarks.harness.timing import percentile_95, seconds_for
from benchmarks.suite.refit import time_refit
from tests.topics import invent

LOCKED = 5000

_LABEL = """
    insert into backscore.label_event (case_key, label_set, source, value)
    select t.key, c.label_set, 'sql', (array['no', 'yes'])[truth + 1]
    from unnest(%s::text[], %s::integer[]) given (case_id, truth)
    join backscore.ticket t on t.case_id = given.case_id collate "C", backscore.contract c
"""


def run(lab):
    labels, arrivals = lab.size(100_000 + LOCKED, least=1000), lab.size(20, least=3)
    examples, texts = invent(labels + arrivals + 1, telling=0.02, length=125)
    tickets = [
        Ticket(f"T{n}", START + n * GAP, "Order", f"{text} [p={examples.raw[n, 1]:.4f}]", "Fernloop")
        for n, text in enumerate(texts)
    ]
    with copy_of(lab, blank(lab)) as site:
        site.question["learn"] = True
        site.apply()
        site.load(tickets[:labels])
        score_waiting(site)
        site.sql(_LABEL, [ticket.id for ticket in tickets], examples.truths.tolist())
        site.sql("vacuum analyze")

        seconds, peak_mb = time_refit(site, labels)
        judge(f"A refit that learns, on {labels:,} labels", seconds, "s", at_most=60)
        judge("Its peak memory", peak_mb, "MB", at_most=1500)

        site.sql("truncate backscore.learner_case")  # so that every text is read, as an unlabelled backlog's are
        judge(
            "Unseen tickets given their value, by one process",
            labels / seconds_for(apply_all, site),
            "/s",
            at_least=3000,
        )
        require(site.value("select count(learner_id) from backscore.scores") == labels, "Some cases have no value.")

        lab.ardana.configure(row_ms=100)
        chance, delays = random.Random(0), []
        with site.running():
            submit_and_wait(site, tickets[labels])  # it waits for the start-up too
            for ticket in tickets[labels + 1 :]:
                time.sleep(chance.random())
                delays.append(seconds_for(submit_and_wait, site, ticket))
        show(f"From submit to the learned value: median of {len(delays)}", median(delays), "s")
        judge("From submit to the learned value: 95th percentile", percentile_95(delays), "s", at_most=2)


def apply_all(site):
    database = Database(site.url)
    while apply_a_batch(database):
        pass
    database.close()


def submit_and_wait(site, ticket):
    site.sql(SUBMIT, ticket.id, fields_of(ticket))
    learned = "select count(learner_id) from backscore.scores where case_id = %s"
    wait_for(lambda: site.value(learned, ticket.id), "a new ticket's learned value", pause=0.01)
