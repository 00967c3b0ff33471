"""`volumes` by week and brand at a million cases, and one case from `scores` beside it."""

from datetime import timedelta

from benchmarks.harness.checks import require
from benchmarks.harness.figures import ROUNDS, judge, show
from benchmarks.harness.fixtures import mostly_scored_million
from benchmarks.harness.site import copy_of
from benchmarks.harness.tickets import QUESTION
from benchmarks.harness.timing import seconds_for

VOLUMES = "select * from backscore.volumes(%s, 'week', 'brand', %s)"
ONE_CASE = "select * from backscore.scores where case_id = %s"


def run(lab):
    with copy_of(lab, mostly_scored_million(lab)) as site:
        cases, last_day = site.progress().cases, site.newest_case().created_at.date()

        def count(days):
            rows = site.sql(VOLUMES, QUESTION, last_day - timedelta(days=days - 1))
            require(rows[-1].low <= rows[-1].estimate <= rows[-1].high, f"A wrong count: {rows[-1]}")

        def look_up(number, prepare):
            return 1000 * seconds_for(lambda: site.connection.execute(ONE_CASE, [f"T{number}"], prepare=prepare))

        # The fixture has a million cases in 90 days.
        for name, days in ((f"A quarter that holds all {cases:,} cases", 91), ("A fourth of those days", 23)):
            judge(name, [seconds_for(lambda days=days: count(days)) for _ in ROUNDS], "s", at_most=1)
        for name, prepare in (("prepared", True), ("planned each time", False)):
            show(f"One case from scores, {name}", [look_up(n, prepare) for n in range(0, cases, cases // 200)], "ms")
