"""How often a promised precision fails on new cases, and how much recall the caution costs.

OMP_NUM_THREADS=1 python -m benchmarks.thresholds [--truth NAME] [--draws N] [--seed N]
"""

import argparse

import numpy as np
from scipy.stats import binom

from backscore.numerics.calibration import methods
from backscore.numerics.calibration.samples import Sample
from backscore.numerics.calibration.score_counts import ScoreCounts
from backscore.numerics.calibration.thresholds import RISK, for_precision
from benchmarks.calibration import CURVES, POPULATION, draw, print_header, print_row

SITUATIONS = {
    "calibrated": (CURVES["calibrated"], 0.9),
    "underconfident": (CURVES["underconfident"], 0.95),
    "inflated": (CURVES["inflated"], 0.8),
    "three steps": (CURVES["three steps"], 0.9),
    "slow rise": (lambda s: 0.75 + 0.2 * s, 0.9),
    "flat, just short": (lambda s: np.where(s < 0.3, 0.1, 0.899), 0.9),
}


def from_each_score_up(values):
    return np.cumsum(values[::-1])[::-1]


def uncorrected(scores, labels, target):
    """The lowest score whose own bound reaches the target, as if it were the only one tried."""
    tally = ScoreCounts.of(scores, labels)
    p_values = binom.sf(from_each_score_up(tally.positives) - 1, from_each_score_up(tally.cases), target)
    return tally.scores[p_values <= RISK].min(initial=np.inf)


def selections(scores, labels, target):
    """Which of the population each way of choosing lets pass."""
    curve = methods.isotonic(ScoreCounts.of(scores, labels))
    for fitted, served in ((None, POPULATION), (curve, curve(POPULATION))):
        found = for_precision(Sample.of(scores, labels), target, fitted)
        yield served >= (found.threshold if found else np.inf)
    yield uncorrected(scores, labels, target) <= POPULATION


def broken_and_recall(passing, truth, target):
    return passing.any() and truth[passing].mean() < target, truth[passing].sum() / truth.sum()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--truth", choices=SITUATIONS)
    parser.add_argument("--draws", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    rng = np.random.default_rng(arguments.seed)
    ways = ("Raw", "Isotonic", "Uncorrected")
    print_header("Truth", "Target", "Labels", *(f"{way}: broken, recall" for way in ways), "Best recall")
    for name in [arguments.truth] if arguments.truth else SITUATIONS:
        curve, target = SITUATIONS[name]
        truth = curve(POPULATION)
        hits = from_each_score_up(truth)
        best = hits[hits >= target * np.arange(len(hits), 0, -1)].max(initial=0) / truth.sum()
        for size in (500, 5000):
            results = [
                [broken_and_recall(each, truth, target) for each in selections(*draw(rng, curve, size), target)]
                for _ in range(arguments.draws)
            ]
            cells = (f"{broken:.1%}, {recall:.2f}" for broken, recall in np.mean(results, axis=0))
            print_row(name, f"{target:.2f}", f"{size:,}", *cells, f"{best:.2f}")


if __name__ == "__main__":
    main()
