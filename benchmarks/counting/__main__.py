"""Counts against the truth, through real imports, draws, refits and SQL. Needs the complaints and ppi-python.

python -m benchmarks.counting [options|TASK]... [--rounds N]

Draws are not seeded, so the figures vary a little from run to run.
"""

import argparse
import signal
from collections import defaultdict

import numpy as np

from benchmarks.counting.cells import measure_round
from benchmarks.counting.desk import desks_for
from benchmarks.counting.options import measure_options
from benchmarks.counting.tasks import DEVELOPED_ON, KEPT_ASIDE
from benchmarks.harness.figures import heading, judge, show, summarise
from benchmarks.harness.lab import open_lab

TASKS = DEVELOPED_ON | KEPT_ASIDE


def measure_task(lab, name, rounds, rng):
    task, found = TASKS[name](), defaultdict(list)
    with desks_for(lab, task) as fresh:
        for _ in range(rounds):
            with fresh() as desk:
                measure_round(desk, rng, found)
    mean = {measure: float(np.mean(values)) for measure, values in found.items()}

    heading(f"{name}{' (kept aside)' * (name in KEPT_ASIDE)}: {rounds} rounds")
    judge(f"{len(found['holds'])} real cells: intervals that hold", mean["holds"], at_least=0.9)
    judge("  width, as a share of the truth", mean["width"], at_most=1.2)
    show("  error, as a share of the truth", mean["error"])
    show("  that of sum(p)", mean["error of sum"])
    judge(f"{len(found['wave: up'])} waves: intervals that hold", mean["wave: holds"], at_least=0.85)
    judge("  error, against that of sum(p)", mean["wave: error"] / mean["wave: error of sum"], at_most=2 / 3)
    judge("  change says up", mean["wave: up"], at_least=0.9)
    judge(f"{len(found['steady: change'])} steady weeks: change is set", mean["steady: change"], at_most=0.05)
    judge(
        f"{len(found['drawn: holds'])} cells with 100 drawn labels: intervals that hold",
        mean["drawn: holds"],
        at_least=0.9,
    )
    show("  those of ppi_py", mean["ppi: holds"])
    judge("  squared error, against ppi_py's", mean["drawn: squared error"] / mean["ppi: squared error"], at_most=0.5)
    judge("  width, against ppi_py's", mean["drawn: width"] / mean["ppi: width"], at_most=1)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.counting", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: options, {', '.join(TASKS)}")
    parser.add_argument("--rounds", type=int, default=20, help="how often each task is labelled afresh")
    options, rng = parser.parse_args(), np.random.default_rng(0)
    if unknown := set(options.names) - {"options", *TASKS}:
        parser.error(f"There is no task {min(unknown)!r}.")
    with open_lab(options) as lab:
        for name in options.names or ["options", *TASKS]:
            if name == "options":
                measure_options(rng)
            else:
                measure_task(lab, name, options.rounds, rng)
    summarise()


signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped then, too
main()
