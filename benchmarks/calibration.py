"""How close each method comes to the best map, how `auto` follows drift, and how often a verdict is wrong.

OMP_NUM_THREADS=1 python -m benchmarks.calibration [real|curves|drift|verdicts|speed]... [--seed N]
"""

import argparse
import time
from collections import Counter

import numpy as np
from scipy.special import expit, logit

from backscore.numerics.calibration import losses, methods
from backscore.numerics.calibration.drift import steady_window
from backscore.numerics.calibration.evidence import evaluate
from backscore.numerics.calibration.score_counts import POSSIBLE_SCORES, ScoreCounts, off_the_ends
from backscore.numerics.calibration.selection import FEWEST_OF_A_CLASS, FitCases, choose
from tests import complaints

# Simulated scores are the quantiles of a U-shaped distribution, so that a mean over them is an exact expectation.
POPULATION = (np.sin(np.linspace(0, np.pi / 2, 20_000)) ** 2).round(4)


def log_odds(scores):
    return logit(off_the_ends(scores))


CURVES = {
    "calibrated": lambda s: s,
    "overconfident": lambda s: expit(0.4 * log_odds(s)),
    "underconfident": lambda s: expit(2.5 * log_odds(s)),
    "inflated": lambda s: expit(log_odds(s) - 2.5),
    "noisy labels": lambda s: 0.1 + 0.8 * expit(2 * log_odds(s)),
    "wavy": lambda s: s + 0.03 * np.sin(6 * np.pi * s),
    "step": lambda s: np.where(s < 0.6, 0.1, 0.8),
    "three steps": lambda s: np.array([0.05, 0.3, 0.6, 0.95])[np.digitize(s, [0.2, 0.5, 0.9])],
    "useless": lambda s: np.full_like(s, 0.3),
}


def draw(rng, truth, size):
    scores = rng.choice(POPULATION, size)
    return scores, (rng.random(size) < truth(scores)).astype(int)


def fit(scores, labels, method="auto"):
    """As a refit does it, on labels that are known to be sound and are ordered oldest first."""
    window = steady_window(scores, labels, FEWEST_OF_A_CLASS) if method == "auto" else len(scores)
    return choose(FitCases.of(scores[-window:], labels[-window:]), method)


def served(fitted):
    return fitted.curve if fitted.beats_raw else np.asarray


def excess(curve, truth):
    """Expected Brier loss above that of the true probability."""
    return np.mean((curve(POPULATION) - truth(POPULATION)) ** 2)


def print_header(*names):
    print()
    print_row(*names)
    print("|---" * len(names) + "|")


def print_row(*cells):
    print("|", " | ".join(f"{cell:.5f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def real_tasks():
    """The binary tasks that the complaints' recorded scores give, oldest case first."""
    recorded = {row["id"]: row for row in complaints.rows("complaint-scores.csv")}
    cases = sorted(complaints.rows(), key=lambda row: row["created_at"])
    products = np.array([case["product"] for case in cases])
    options = np.unique(products)

    def column(name):
        return np.array([float(recorded[case["id"]][name]) for case in cases])

    p = np.column_stack([column(f"p_{option}") for option in options])
    tasks = {
        "debt_collection": (column("debt_collection"), products == "debt_collection"),
        "pick is right": (p.max(axis=1), options[p.argmax(axis=1)] == products),
        **{f"p_{option}": (p[:, index], products == option) for index, option in enumerate(options)},
    }
    return {name: (scores, labels.astype(int)) for name, (scores, labels) in tasks.items()}


def excess_on_a_real_task(rng, scores, labels, size, draws):
    """For each draw that can be fitted: raw, isotonic and auto on the other cases, over the best cross-fitted map."""
    rivals = [scores, *(FitCases.of(scores, labels).out_of_fold(method) for method in (methods.beta, methods.isotonic))]
    best = min((losses.brier(p, labels) for p in rivals), key=np.mean)
    for _ in range(draws):
        fitted = rng.permutation(len(scores)) < size
        if min(labels[fitted].sum(), (1 - labels[fitted]).sum()) < FEWEST_OF_A_CLASS:
            continue  # isotonic regression, the rival, is not fitted on fewer
        auto = served(fit(scores[fitted], labels[fitted]))
        isotonic = methods.isotonic(ScoreCounts.of(scores[fitted], labels[fitted]))
        yield [(losses.brier(curve(scores), labels) - best)[~fitted].mean() for curve in (np.asarray, isotonic, auto)]


def real(rng):
    tasks = real_tasks()
    print_header("Labels", "Draws fitted", "Raw", "Isotonic", "Auto", "Auto / isotonic")
    for size in (100, 300, 1000):
        rows = [row for task in tasks.values() for row in excess_on_a_real_task(rng, *task, size, draws=100)]
        raw, isotonic, auto = np.mean(rows, axis=0)
        print_row(size, f"{len(rows)} of {100 * len(tasks)}", raw, isotonic, auto, f"{auto / isotonic:.2f}")


def curves(rng):
    draws = {100: 200, 1000: 100, 30_000: 30}
    print_header("Curve", *(f"{size:,} labels: auto (/ isotonic)" for size in draws))
    for name, truth in CURVES.items():
        cells = []
        for size, times in draws.items():
            rows = []
            for _ in range(times):
                auto = served(fit(*(cases := draw(rng, truth, size))))
                rows.append([excess(methods.isotonic(ScoreCounts.of(*cases)), truth), excess(auto, truth)])
            isotonic, auto = np.mean(rows, axis=0)
            cells.append(f"{auto:.5f} ({auto / isotonic:.2f})")
        print_row(name, *cells)


def drift(rng):
    sizes = (100, 300, 1000, 3000)
    print_header("After 5,000 labels", *(f"{size:,} more: everything, auto" for size in sizes))
    drifts = {
        "inflated to calibrated": (CURVES["inflated"], CURVES["calibrated"]),
        "calibrated to inflated": (CURVES["calibrated"], CURVES["inflated"]),
        "underconfident to overconfident": (CURVES["underconfident"], CURVES["overconfident"]),
        "inflated, log odds rise by 0.5": (CURVES["inflated"], lambda s: expit(log_odds(s) - 2)),
    }
    for name, (before, after) in drifts.items():
        cells = []
        for size in sizes:
            rows = []
            for _ in range(20):
                old, new = draw(rng, before, 5000), draw(rng, after, size)
                cases = np.append(old[0], new[0]), np.append(old[1], new[1])
                everything, auto = methods.beta(ScoreCounts.of(*cases)), served(fit(*cases))
                rows.append([excess(everything, after), excess(auto, after)])
            cells.append("{:.4f}, {:.4f}".format(*np.mean(rows, axis=0)))
        print_row(name, *cells)
    windows = [
        steady_window(*draw(rng, truth, size), FEWEST_OF_A_CLASS) < size
        for truth in CURVES.values()
        for size in (300, 3000, 30_000)
        for _ in range(100)
    ]
    print(f"\nFalse alarms without drift: {sum(windows)} of {len(windows):,}")


def verdicts(rng):
    def rare(scores):
        return 0.1 * scores

    # With the truth halfway between raw and mapped their Brier losses are equal, so either verdict is wrong.
    situations = {
        "equal": (lambda s: s, CURVES["inflated"], lambda s: (s + CURVES["inflated"](s)) / 2),
        "equal, 5% positive": (rare, lambda s: 0.001 * s, lambda s: 0.0505 * s),
        "equal, map is sharper": (lambda s: 0.1 + 0.8 * (s > 0.5), np.round, lambda s: 0.05 + 0.9 * (s > 0.5)),
        "map is better": (lambda s: s, CURVES["inflated"], CURVES["inflated"]),
        "map is worse": (lambda s: s, CURVES["inflated"], CURVES["calibrated"]),
    }
    sizes, draws = (8, 30, 100, 1000), 1000
    print_header("Truth", *(f"{size:,} cases: better, worse" for size in sizes))
    for name, (raw, mapped, truth) in situations.items():
        cells = []
        for size in sizes:
            samples = (draw(rng, truth, size) for _ in range(draws))
            said = Counter(evaluate(raw(s), mapped(s), labels, (0, 1)).verdict for s, labels in samples)
            cells.append(f"{said['better'] / draws:.1%}, {said['worse'] / draws:.1%}")
        print_row(name, *cells)


def speed(rng):
    print_header("Labels", "Seconds for `auto`")
    for size in (1000, 100_000, 1_000_000):
        scores = rng.choice(POSSIBLE_SCORES, size)
        labels = (rng.random(size) < CURVES["inflated"](scores)).astype(int)
        start = time.perf_counter()
        fit(scores, labels)
        print_row(f"{size:,}", f"{time.perf_counter() - start:.2f}")


def main():
    parts = {part.__name__: part for part in (real, curves, drift, verdicts, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for name in arguments.parts:
        if name == "real" and not (complaints.FOLDER / "complaints.csv").exists():
            print("Skipping the real tasks: set BACKSCORE_COMPLAINTS to run them.")
        else:
            parts[name](np.random.default_rng(arguments.seed))


if __name__ == "__main__":
    main()
