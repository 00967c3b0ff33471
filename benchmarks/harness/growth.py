"""Timing work at a usual size and at ten times it."""

from benchmarks.harness.figures import ROUNDS, judge, ratios, show

# Sorting or indexing ten times as much takes a little over ten times as long.
LARGEST_GROWTH = 12


def time_at_two_sizes(lab, *parts, usual=10_000):
    """Each part takes the lab and a number of cases, and yields names with their seconds."""
    usual = lab.size(usual, least=usual // 10)
    rounds = {usual: [], 10 * usual: []}
    for _ in ROUNDS:
        for cases, timings in rounds.items():
            timings.append(dict(timing for part in parts for timing in part(lab, cases)))
    for name in rounds[usual][0]:
        small, large = ([timing[name] for timing in timings] for timings in rounds.values())
        show(f"{name}: {usual:,} cases", small, "s")
        show(f"{name}: {10 * usual:,} cases", large, "s")
        judge(f"{name}: growth", ratios(large, small), "x", at_most=LARGEST_GROWTH)
