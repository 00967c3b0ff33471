"""The model's time for a backlog of email, and until a first total, beside a script that sends every ticket whole.

The stand-in counts the tokens that it is sent, and the times are those tokens at Ardana's pace on a CPU. It runs
faster than that, or this would take hours. The time that a person needs for the labels is not counted.
"""

import csv
import io
import random
from datetime import timedelta

import httpx

from backscore.cases.text.preparing import DEFAULT_MAX_CHARS, EMAIL
from backscore.demo.emails import as_email
from backscore.demo.tickets import sample_tickets
from benchmarks.harness.checks import require, wait_for
from benchmarks.harness.figures import note, show
from benchmarks.harness.fixtures import blank
from benchmarks.harness.pace import BACKLOG
from benchmarks.harness.site import copy_of
from benchmarks.harness.tickets import INSTRUCTIONS, QUESTION, START, Ticket, prepared_text
from tests.standin.launch import StandIn

TOKENS_PER_SECOND = 390
SPEED_UP = 40
ROUND_OF_LABELS = 150


def run(lab):
    chance = random.Random(0)
    samples = sample_tickets(lab.size(BACKLOG, least=3000), 7, START, timedelta(weeks=13))
    tickets = [
        Ticket(each.id, each.created_at, each.subject, as_email(each.body, chance), each.brand) for each in samples
    ]
    truth = {each.id: each.refund for each in samples}
    with StandIn(classifier=True) as ardana:

        def minutes():
            return ardana.stats().tokens / TOKENS_PER_SECOND / 60

        script_total = send_each_whole(ardana, tickets)
        script_minutes = minutes()
        ardana.reset_stats()
        with copy_of(lab, blank(lab)) as site:
            site.settings["ardana"]["servers"] = [ardana.url]
            site.question |= {"preprocessing": EMAIL, "max_chars": DEFAULT_MAX_CHARS}
            site.apply()
            site.load(tickets)
            ardana.configure(tokens_per_second=SPEED_UP * TOKENS_PER_SECOND)
            with site.running():
                wait_for(lambda: site.progress().scored >= 2000, "the random sample", seconds=300, pause=0.05)
                site.sql("update backscore.installation set paused = 'backlog'")
                site.sql("select backscore.want_checks()")  # a fit uses only answers that a check has followed
                wait_for(lambda: site.value("select bool_and(verified) from backscore.provenance"), "a check")
            ardana.configure(tokens_per_second=0)
            first_minutes, (total, labels) = minutes(), label_until_sure(site, truth)
            site.command("resume")
            site.command("run", "--until-idle")
            require(site.progress().scored == len(tickets), "Some tickets were not scored.")
        show(f"A script, all {len(tickets):,} tickets whole", script_minutes, "min")
        show("Backscore, the whole backlog", minutes(), "min")
        show("Backscore, until a total within 15%", first_minutes, "min")
    note(
        f"The truth is {sum(truth.values()):,}. The script's scores add up to {script_total:,.0f}. With {labels} "
        f"labels and {total.scored:,} scores, Backscore says {total.estimate:,.0f} "
        f"({total.low:,.0f} to {total.high:,.0f})."
    )


def send_each_whole(ardana, tickets):
    questions = {QUESTION: {"type": "noul", "instructions": INSTRUCTIONS}}
    with httpx.Client(base_url=ardana.url, trust_env=False) as client:
        requests = (
            {"model": "stand-in", "state": prepared_text(t.subject, t.body), "questions": questions} for t in tickets
        )
        return sum(client.post("/v1/systemone", json=each).json()["answers"][QUESTION]["noul"] for each in requests)


def label_until_sure(site, truth):
    """Returns the first total whose interval is within 15%, and the labels that it took."""
    for labels in range(ROUND_OF_LABELS, 2000, ROUND_OF_LABELS):
        sheet = site.folder / f"{labels}.csv"
        site.command("labels", "sample", "-n", str(ROUND_OF_LABELS), "-o", sheet)
        drawn = [row["id"] for row in csv.DictReader(io.StringIO(sheet.read_text(encoding="utf-8-sig")))]
        sheet.write_text(f"id,{QUESTION}\n" + "".join(f"{id},{truth[id]}\n" for id in drawn))
        site.command("import", sheet)
        site.command("refit")
        [total] = site.sql("select * from backscore.volumes(%s, 'all')", QUESTION)
        if total.low is not None and total.high - total.low <= 0.3 * total.estimate:
            return total, labels
    return require(False, "No total came within 15%.")
