"""What recording events costs scoring, against a model that answers at once: the worst case."""

from benchmarks.harness.checks import require
from benchmarks.harness.figures import judge, ratios, show
from benchmarks.harness.fixtures import waiting
from benchmarks.harness.pace import BACKLOG, time_backscore
from benchmarks.harness.site import copy_of


def run(lab):
    cases, paces = lab.size(BACKLOG), {True: [], False: []}
    for recording in [True, False, False, True, True, False]:
        with copy_of(lab, waiting(lab, cases)) as site:
            if not recording:
                site.sql("alter table backscore.score disable trigger record_scored")
                site.sql("alter table backscore.failure disable trigger record_failed")
            paces[recording].append(time_backscore(site, cases, cases)[0])
            events = site.value("select count(*) from backscore.event")
            require(events == cases * recording, f"There are {events:,} events for {cases:,} cases.")
    rates, cpu_ms = ({on: [getattr(each, name) for each in paces[on]] for on in paces} for name in ("rate", "cpu_ms"))
    show("Without events", rates[False], "cases/s")
    show("With events", rates[True], "cases/s")
    judge("The rate with events over the rate without", ratios(rates[True], rates[False]), "x", at_least=0.9)
    judge("CPU time with events over that without", ratios(cpu_ms[True], cpu_ms[False]), "x", at_most=1.1)
