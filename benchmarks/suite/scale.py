"""The rate of `queues` again, with a million cases waiting and ten million done."""

from benchmarks.harness.figures import ROUNDS, judge, ratios, show
from benchmarks.harness.fixtures import ten_million
from benchmarks.harness.pace import BACKLOG, time_backscore, time_distinct_backlog


def run(lab):
    cases, small, large, memory = lab.size(BACKLOG), [], [], []
    with ten_million(lab) as site:
        state = site.progress()
        for _ in ROUNDS:
            small.append(time_distinct_backlog(lab)[0].rate)
            pace, peak_mb = time_backscore(site, cases, cases)
            large.append(pace.rate)
            memory.append(peak_mb)
    show(f"{cases:,} waiting, none done", small, "cases/s")
    show(f"{state.pending:,} waiting, {state.scored:,} done", large, "cases/s")
    judge("The large database's rate over the small one's", ratios(large, small), "x", at_least=0.8)
    judge("Peak memory of a scoring process", max(memory), "MB", at_most=150)
