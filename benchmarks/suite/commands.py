"""Every other command at a usual size and at ten times it. None may grow faster than its work.

A tenth of the cases are labelled. Commands are timed from starting the process to its end.
"""

import csv
import random
import time
from statistics import mean

import openpyxl

from benchmarks.harness.checks import require, wait_for
from benchmarks.harness.fixtures import calibrated, fixture
from benchmarks.harness.growth import time_at_two_sizes
from benchmarks.harness.pace import tickets_asked
from benchmarks.harness.site import copy_of
from benchmarks.harness.tickets import QUESTION, create_plain_table, distinct_tickets
from benchmarks.harness.timing import seconds_for

# A second labeller contradicts a tenth of the labels.
_DISAGREE = """
    select backscore.label(case_id, %s, case value when 'yes' then 'no' else 'yes' end, null, 'second')
    from backscore.current_label join backscore.ticket on key = case_key where key %% 10 = 0
"""


def run(lab):
    time_at_two_sizes(lab, time_commands, time_following)


def time_commands(lab, cases):
    with copy_of(lab, calibrated(lab, cases)) as site:
        release = site.command("release")
        require(site.value("select count(*) from backscore.maps where released") == 1, "Nothing was released.")
        yield "release", release.seconds

        audit = site.command("audit")
        require("body" in audit.output, f"The audit says nothing of the body: {audit.output}")
        yield "audit", audit.seconds

        yield "report", site.command("report", "-o", "report.html").seconds
        require(site.progress().map_id in (site.folder / "report.html").read_text(), "The report lacks the map.")

        yield "export", site.command("export", "-o", "scores.csv").seconds
        with (site.folder / "scores.csv").open(newline="") as file:
            require(sum(1 for row in csv.DictReader(file) if row["p"]) == cases, "The export lacks scores.")

        yield "labels sample", site.command("labels", "sample", "-n", 200, "-o", "sample.xlsx").seconds
        require(openpyxl.load_workbook(site.folder / "sample.xlsx").worksheets[0].max_row > 200, "The sample is short.")

        count = site.command("count", "--by", "brand", "--json")
        require('"estimate"' in count.output, "Nothing was counted.")
        yield "count", count.seconds
        yield "thresholds", site.command("thresholds", "--precision", 0.7).seconds

        compare = site.command("compare", "--instructions", "Is money wanted back?", "-n", min(cases // 20, 20_000))
        require("Verdict" in compare.output, f"The comparison has no verdict: {compare.output}")
        yield "compare, on a twentieth of the cases", compare.seconds

        yield from time_label_commands(site, cases)

        yield "forget", site.command("forget", *(f"T{number}" for number in range(10))).seconds
        require(site.progress().cases == cases - 10, "The cases were not forgotten.")

        yield from time_contract_change(site, cases - 10)


def time_label_commands(site, cases):
    yield "labels export", site.command("labels", "export", "--include-locked", "-o", "labels.csv").seconds
    with (site.folder / "labels.csv").open(newline="") as file:
        require(sum(1 for _ in csv.DictReader(file)) >= cases // 10, "The export lacks labels.")

    disputed = len(site.sql(_DISAGREE, QUESTION))
    yield "labels conflicts", site.command("labels", "conflicts", "-o", "conflicts.csv").seconds
    with (site.folder / "conflicts.csv").open(newline="") as file:
        require(sum(1 for _ in csv.DictReader(file)) == disputed, "The sheet lacks conflicts.")


def time_contract_change(site, cases):
    """A reworded label rule is a whole contract change without the model's time: every answer is reused."""
    old = site.progress().contract_id
    site.question["label_rule"] = "1 means that a refund was requested"
    yield "contract change, apply", site.apply("--keep-labels").seconds
    site.lab.ardana.reset_stats()
    yield "contract change, until idle", site.command("run", "--until-idle").seconds
    moved = site.value("select count(*) from backscore.scores where contract_id <> %s and map_id is not null", old)
    require(moved == cases, f"{moved:,} of {cases:,} cases have a score and a map under the new contract.")
    require(not tickets_asked(site.lab.ardana), "Some text was asked about again.")


def time_following(lab, cases):
    def fill(site):
        create_plain_table(site.connection, distinct_tickets(cases))
        site.sql("alter table public.ticket add changed_at timestamptz")
        site.sql("update public.ticket set changed_at = created_at")
        site.sql("create index on public.ticket (changed_at)")

    def sweep_after(moment):
        statement = """
            select sweep_seconds, extract(epoch from clock_timestamp() - swept_at)::float8 as seconds_since_start
            from backscore.source_state where swept_at > %s
        """
        return wait_for(lambda: site.sql(statement, moment), "a pass over the table", seconds=600, pause=0.02)[0]

    def add_row(ticket):
        site.sql("insert into public.ticket values (%s, %s, %s, %s, %s, now())", *ticket)
        wait_for(lambda: site.status_of(ticket.id), "a new row", pause=0.02)

    with copy_of(lab, fixture(lab, f"table_{cases}", fill)) as site:
        site.settings["source"] = {"table": "public.ticket", "time": "created_at", "changed": "changed_at"}
        site.apply()
        began = site.now()
        with site.running("scheduler"):
            yield "following, backfill", sweep_after(began).seconds_since_start
            require(site.progress().cases == cases, "The backfill is incomplete.")
            asked_at = site.value("update backscore.source_state set sweep_wanted_at = now() returning now()")
            yield "following, a quiet pass", sweep_after(asked_at).sweep_seconds
            delays = []
            for ticket in distinct_tickets(3, first=cases):
                time.sleep(random.random())  # so as to arrive at any phase of the tick
                delays.append(seconds_for(add_row, ticket))
            yield "following, a new row's delay", mean(delays)
