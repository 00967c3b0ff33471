"""`backscore --help`, and `status` at a million cases, from starting the process to its end."""

from benchmarks.harness.checks import require
from benchmarks.harness.figures import judge
from benchmarks.harness.fixtures import mostly_scored_million
from benchmarks.harness.site import copy_of


def run(lab):
    with copy_of(lab, mostly_scored_million(lab)) as site:
        for argument, expected, target in (("--help", "import", 0.3), ("status", f"{site.progress().scored:,}", 1)):
            runs = [site.command(argument) for _ in range(5)]
            require(expected in runs[-1].output, f"`backscore {argument}` does not say {expected}.")
            judge(f"backscore {argument}", [each.seconds for each in runs], "s", at_most=target)
