"""A dashboard's queries at a million and at ten million cases, while some 500 cases a second are being scored.

Both databases have the same number of cases a day, so the larger one has the longer history. No query is prepared.
"""

import random
from datetime import timedelta

from benchmarks.harness.checks import require, wait_for
from benchmarks.harness.figures import ROUNDS, judge
from benchmarks.harness.fixtures import MILLION, mostly_scored_million, ten_million
from benchmarks.harness.site import copy_of
from benchmarks.harness.tickets import QUESTION
from benchmarks.harness.timing import seconds_for

ONE_CASE = "select * from backscore.scores where case_id = %s"
TOP = "select * from backscore.scores where question = %s and created_at > %s order by p desc nulls last limit 100"


def run(lab):
    with copy_of(lab, mostly_scored_million(lab)) as site:
        time_views(site, allowance=1, with_daily=True)
    with ten_million(lab) as site:
        time_views(site, allowance=2, with_daily=False)


def time_views(site, allowance, with_daily):
    lab, before, since = site.lab, site.progress(), site.now()
    chance, day = random.Random(0), site.newest_case().created_at - timedelta(days=1)

    def time_query(name, target_ms, statement, is_right, parameters=lambda: None, times=15):
        def ask():
            rows = site.connection.execute(statement, parameters(), prepare=False).fetchall()
            require(is_right(rows), f"A wrong result for {name}: {rows[:3]}")

        milliseconds = [1000 * seconds_for(ask) for _ in range(times)]
        judge(f"{before.cases:,} cases: {name}", milliseconds, "ms", at_most=allowance * target_ms)

    def any_case():
        return [f"T{chance.randrange(lab.size(MILLION))}"]

    def scored_case():
        return [f"T{lab.size(MILLION) - 1 - chance.randrange(lab.size(1000))}"]

    def counts_all(rows):
        return sum(row.cases for row in rows) == before.cases

    def is_top(rows):
        return len(rows) == 100 and rows[0].p_recalibrated >= rows[-1].p_recalibrated > 0.5

    lab.ardana.configure(row_ms=2 / min(lab.options.scale, 1))
    with site.running():
        wait_for(lambda: site.progress().scored > before.scored, "scoring to begin")
        time_query("one case", 5, ONE_CASE, lambda rows: len(rows) == 1, any_case, times=200)
        time_query("the newest day's top 100", 100, TOP, is_top, lambda: [QUESTION, day])
        time_query("progress", 200, "select * from backscore.progress", counts_all)
        time_query("health", 200, "select * from backscore.health", lambda rows: len(rows) > 5)
        as_of = "select * from backscore.scores_as_of(now()) where case_id = %s"
        time_query("one case as of a moment", 5, as_of, lambda rows: len(rows) == 1, scored_case, times=50)
        time_query("one day of daily", 100, "select * from backscore.daily where day = %s", bool, lambda: [day.date()])
        if with_daily:
            time_query("daily", 1000, "select * from backscore.daily", counts_all, times=len(ROUNDS))
        require(site.progress().pending, "The backlog ran out before the measurement ended.")
    site.check_scores(1, since)
