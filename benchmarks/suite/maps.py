"""Putting a map to use, at 10,000 and at ten million cases.

The transaction of `maps use` is timed in this process, because the command's start-up would drown it.
"""

import contextlib
from statistics import median

from backscore.core.database import Database
from backscore.maps.versions import pin_map
from benchmarks.harness.checks import require
from benchmarks.harness.figures import ROUNDS, judge, ratios, show
from benchmarks.harness.fixtures import calibrated, ten_million
from benchmarks.harness.site import copy_of
from benchmarks.harness.timing import seconds_for

MAPS = ("refund-v1", "refund-v2")


def run(lab):
    with copy_of(lab, calibrated(lab, lab.size(10_000, least=1000))) as small, ten_million(lab) as large:
        rounds = [(switch_ms(small), switch_ms(large)) for _ in ROUNDS]
        times = [list(column) for column in zip(*rounds, strict=True)]
        for site, milliseconds in zip((small, large), times, strict=True):
            cases = site.progress().cases
            judge(f"{cases:,} cases", milliseconds, "ms", at_most=10)
            show(f"{cases:,} cases: the whole command", site.command("maps", "use", MAPS[0]).seconds, "s")
            check_in_use(site, MAPS[0])
            site.command("maps", "use", "--auto")
    judge("The large database's time over the small one's", ratios(times[1], times[0]), "x", at_most=2)


def switch_ms(site):
    def use(map_id):
        with database.connect() as sql:
            pin_map(sql, map_id)

    seconds = []
    with contextlib.closing(Database(site.url)) as database:
        for map_id in MAPS * 10:
            seconds.append(seconds_for(use, map_id))
            check_in_use(site, map_id)
    return 1000 * median(seconds)


def check_in_use(site, map_id):
    shown = site.value("select map_id from backscore.scores where case_id = %s", site.newest_case().case_id)
    require(shown == map_id, f"The view shows {shown}, not {map_id}.")
