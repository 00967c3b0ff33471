"""`volumes` by week and brand at a million cases, and one case from `scores` beside it."""

from benchmarks.harness.checks import require
from benchmarks.harness.figures import ROUNDS, judge, show
from benchmarks.harness.filling import add_scored
from benchmarks.harness.fixtures import MILLION, calibrated
from benchmarks.harness.site import copy_of
from benchmarks.harness.tickets import QUESTION, START
from benchmarks.harness.timing import seconds_for

VOLUMES = "select * from backscore.volumes(%s, 'week', 'brand', %s, %s::date + %s)"
ONE_CASE = "select * from backscore.scores where case_id = %s"


def run(lab):
    cases = lab.size(MILLION)
    with copy_of(lab, calibrated(lab, lab.size(5000, least=500))) as site:
        add_scored(site, lab.size(5000, least=500), cases)
        site.sql("update backscore.ticket set attributes = jsonb_build_object('brand', 'brand ' || mod(key, 5))")
        site.sql("vacuum full analyze")

        def count(days):
            rows = site.sql(VOLUMES, QUESTION, START.date(), START.date(), days - 1)
            require(rows and all(row.low <= row.estimate <= row.high for row in rows), f"Wrong counts: {rows[:3]}")

        # The cases come at a million in 90 days.
        judge(
            f"A quarter that holds all {cases:,} cases",
            [seconds_for(lambda: count(91)) for _ in ROUNDS],
            "s",
            at_most=1,
        )
        judge(
            "A fourth of them, as a quarter of a year's",
            [seconds_for(lambda: count(23)) for _ in ROUNDS],
            "s",
            at_most=1,
        )
        for name, prepare in (("prepared", True), ("planned each time", False)):

            def look_up(number, prepare=prepare):
                return 1000 * seconds_for(lambda: site.connection.execute(ONE_CASE, [f"T{number}"], prepare=prepare))

            show(f"One case from scores, {name}", [look_up(number) for number in range(0, cases, cases // 200)], "ms")
