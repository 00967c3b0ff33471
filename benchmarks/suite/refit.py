"""A refit on 100,000 labelled tickets against datasketch and scikit-learn; the next refit; and a million labels.

Both sides are timed after their imports, from reading the labels to having the map. datasketch does a sample, and its
time is scaled in proportion, which favours it: its buckets fill as the index grows.
"""

import sys

from benchmarks.harness.checks import require
from benchmarks.harness.figures import ROUNDS, judge, note, ratios, show
from benchmarks.harness.filling import label_scored, score_waiting
from benchmarks.harness.fixtures import MILLION, mostly_scored_million, scored
from benchmarks.harness.processes import run_to_end
from benchmarks.harness.site import copy_of
from benchmarks.rivals import with_datasketch

SIGNERS = {"one update a shingle": with_datasketch.update_each, "update_batch": with_datasketch.update_batch}


def run(lab):
    compare_with_datasketch(lab, lab.size(100_000, least=1000), sample=lab.size(10_000, least=200))
    labels = lab.size(MILLION)
    with copy_of(lab, mostly_scored_million(lab)) as site:
        score_waiting(site)
        site.sql("truncate backscore.label_event, backscore.seen_label")
        label_scored(site, 0, labels)
        seconds, peak_mb = time_refit(site, labels)
    show(f"First refit on {labels:,} labels", seconds, "s")
    judge("Its peak memory", peak_mb, "MB", at_most=1500)


def compare_with_datasketch(lab, labels, sample):
    first, following, memory, rivals = [], [], [], {name: [] for name in SIGNERS}
    more = labels // 100
    for _ in ROUNDS:
        with copy_of(lab, scored(lab, labels + more)) as site:
            label_scored(site, 0, labels)
            seconds, peak_mb = time_refit(site, labels)
            first.append(seconds)
            memory.append(peak_mb)
            label_scored(site, labels, more)
            following.append(time_refit(site, labels + more)[0])
            for name, sign in SIGNERS.items():
                rivals[name].append(with_datasketch.time_refit(site, sample, sign) * labels / sample)
    note(f"datasketch is scaled from {sample:,} tickets.")
    for name, seconds in rivals.items():
        show(f"datasketch, {name}", seconds, "s")
    judge(f"First refit on {labels:,} labels", first, "s", at_most=10)
    show("Its peak memory", memory, "MB")
    show("The next refit, with 1% more", following, "s")
    show("First refit's speed over datasketch's", ratios(rivals["one update a shingle"], first), "x")
    show("The same over datasketch's with update_batch", ratios(rivals["update_batch"], first), "x")


def time_refit(site, labels):
    """Returns the seconds and the peak memory. BLAS gets one thread, as it does under the scheduler."""
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    finished = run_to_end([sys.executable, "-m", "benchmarks.harness.timed_refit"], site.environment | one_thread)
    [refit] = site.sql("select outcome, reason, labelled from backscore.refit order by id desc limit 1")
    # The newest fifth at most is locked.
    require(refit.outcome == "promoted" and refit.labelled >= 0.79 * labels, f"The refit went wrong: {refit}")
    return float(finished.output.split()[-1]), finished.peak_mb
