"""How often an identity check takes noise for a changed model, and how often it catches a real change.

python -m benchmarks.noise [--checks N] [--seed N]

Each check has a freshly pinned model, whose four canary scores lie between 0.2 and 0.8. Other weights move each
score by a normal amount. "One look" compares one round with one pinned round, by the fixed limits alone.
"""

import argparse
import random
from statistics import fmean

from backscore.ardana.canaries import CANARY_TEXTS, Reading, read_canaries, same_canaries

NOISES = {
    "none": lambda chance: 0,
    "even, ±0.005": lambda chance: chance.uniform(-0.005, 0.005),
    "even, ±0.02": lambda chance: chance.uniform(-0.02, 0.02),
    "even, ±0.05": lambda chance: chance.uniform(-0.05, 0.05),
    "normal, 0.02": lambda chance: chance.gauss(0, 0.02),
    "±0.04 in one call of five": lambda chance: chance.choice((-0.04, 0.04)) * (chance.random() < 0.2),
}
SHIFTS = (0, 0.03, 0.05, 0.1)


def simulate_check(chance, noise, shift, pinned_rounds=None):
    """Returns whether it found a change, whether one look would have, and the rounds that it asked."""

    def server(scores):
        return lambda: [round(score + noise(chance), 4) for score in scores]

    scores = [chance.uniform(0.2, 0.8) for _ in CANARY_TEXTS]
    before, now = server(scores), server([score + chance.gauss(0, shift) for score in scores])
    pinned = Reading.of([before() for _ in range(pinned_rounds)]) if pinned_rounds else read_canaries(before, [])
    reading = read_canaries(now, [] if pinned_rounds == 1 else [pinned])
    return reading.differs_from(pinned), not same_canaries(now(), before()), reading.rounds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--checks", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    chance, checks = random.Random(options.seed), range(options.checks)
    print("Share of checks that find a change, by how far the scores moved; one look's in brackets")
    print(f"{'noise':<27}{'pinned from':<13}" + "".join(f"{shift:>19}" for shift in SHIFTS) + "  rounds if unchanged")
    for name, noise in NOISES.items():
        for pinned, rounds in (("all rounds", None), ("one round", 1)):
            by_shift = [[simulate_check(chance, noise, shift, rounds) for _ in checks] for shift in SHIFTS]
            means = [[fmean(column) for column in zip(*results, strict=True)] for results in by_shift]
            cells = "".join(f"{f'{found:.2%} ({one_look:.1%})':>19}" for found, one_look, _ in means)
            print(f"{name:<27}{pinned:<13}{cells}{means[0][2]:>8.1f}")


if __name__ == "__main__":
    main()
