"""Four servers, one of them five times slower, against the sum of what they can do."""

import contextlib
import time

from benchmarks.harness.checks import require
from benchmarks.harness.figures import judge, show
from benchmarks.harness.fixtures import waiting
from benchmarks.harness.pace import BACKLOG, wait_for_first_ticket
from benchmarks.harness.site import CONCURRENCY, copy_of
from tests.standin.launch import StandIn

ROW_MS = (20, 20, 20, 100)


def run(lab):
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(StandIn(row_ms)) for row_ms in ROW_MS]
        site = stack.enter_context(copy_of(lab, waiting(lab, lab.size(BACKLOG, least=4000))))
        site.settings["ardana"]["servers"] = [server.url for server in servers]
        site.apply()
        with site.running():
            for server in servers:
                wait_for_first_ticket(server)
            began, before = time.perf_counter(), sum(server.stats().rows for server in servers)
            time.sleep(lab.size(15, least=3))
            stats = [server.stats() for server in servers]
            seconds, rows = time.perf_counter() - began, sum(each.rows for each in stats) - before
            require(site.progress().pending, "The backlog ran out before the measurement ended.")
        site.check_scores(rows - len(servers) * CONCURRENCY)
    capacity = sum(1000 / row_ms for row_ms in ROW_MS)
    show("Rate", rows / seconds, "cases/s")
    judge(f"Share of their summed capacity, {capacity:.0f} cases/s", 100 * rows / seconds / capacity, "%", at_least=95)
    judge("Most requests in flight at one server", max(each.max_in_flight for each in stats), at_most=CONCURRENCY)
