"""Runs the named benchmarks, or all of them. Needs Linux.

A missed target is a figure like any other. The exit status is 1 only when some work was not done, or done wrongly.
Set BENCH_FOLDER to keep the large fixtures between runs.
"""

import argparse
import importlib
import signal
import sys
import time
import traceback

from benchmarks.harness import figures
from benchmarks.harness.lab import open_lab
from benchmarks.harness.machine import describe_machine

# In the order in which they can share their fixtures.
SUITE = [
    "queues", "repeats", "import", "submit", "refit", "learning", "preparing", "backlog", "events", "busy", "servers",
    "latency", "scale", "maps", "views", "volumes", "serving", "rewording", "startup", "commands", "choices",
    "webhooks", "faults", "idle",
]  # fmt: skip
ON_REQUEST = ["tuning"]
MODULES = {name: name for name in SUITE + ON_REQUEST} | {"import": "importing"}


def read_options():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of: {', '.join(MODULES)}")
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size; 0.02 is a smoke run")
    parser.add_argument("--idle-minutes", type=float, default=3, help="the length of `idle`")
    parser.add_argument("--seed", type=int, default=1, help="decides the order and the victims in `faults`")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in MODULES]:
        parser.error(f"There is no benchmark {unknown[0]!r}. Use any of: {', '.join(MODULES)}.")
    if not (options.scale > 0 and options.idle_minutes > 0):
        parser.error("--scale and --idle-minutes must be above 0.")
    return options


def run_benchmark(name, lab):
    """Returns whether its work was done, and done right."""
    benchmark = importlib.import_module(f"benchmarks.suite.{MODULES[name]}")
    figures.heading(f"{name}: {benchmark.__doc__.splitlines()[0]}")
    began = time.monotonic()
    lab.reset()
    try:
        benchmark.run(lab)
    except Exception:
        traceback.print_exc()
        return False
    figures.note(f"({time.monotonic() - began:.0f} s)")
    return True


def main():
    options = read_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped then, too
    with open_lab(options) as lab:
        describe_machine(lab)
        broken = [name for name in options.names or SUITE if not run_benchmark(name, lab)]
    figures.summarise()
    if options.scale != 1:
        figures.note(f"Sizes were scaled by {options.scale:g}, so these verdicts do not speak for the targets.")
    if broken:
        sys.exit(f"Did not finish, or did the work wrongly: {', '.join(broken)}.")


main()
