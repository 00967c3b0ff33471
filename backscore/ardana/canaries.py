"""Canaries: a few fixed texts whose scores show whether a model is still the same, though scores may be noisy."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Self

from backscore.core.contracts import Terms
from backscore.core.settings import QuestionSettings

# Pinned identities hold the scores of exactly these texts, so neither they nor their question may ever change. They
# are meant to be toss-ups: near one half, other weights move a score the most.
CANARY_TERMS = Terms.of(
    "canary", QuestionSettings(instructions="Does the writer want someone to take action?", fields=["text"])
)
CANARY_TEXTS = (
    "The parcel came a day late, which was not ideal.",
    "I suppose the new layout will grow on me, though the old one had a print button.",
    "Two charges appeared this month. One of them may be mine.",
    "Die Lampe flackert manchmal, aber meistens geht sie.",
)

# Room for the arithmetic of another CPU or GPU.
LARGEST_DRIFT = 0.03
MEAN_DRIFT = 0.015

# Noise that strikes only now and then can spare two rounds, but hardly four.
FEWEST_ROUNDS = 4
MOST_ROUNDS = 16
# A mean that is this exact needs no more rounds.
SMALL_ERROR = 0.001
# Noise beyond this would excuse any change.
LARGEST_NOISE = 0.05
# The squared differences, in standard errors, add up to more than this once in 100,000 times by chance.
# That is 4 times the quantile of F(4, 60): four canaries, with the noise estimated from 16 rounds.
BEYOND_CHANCE = 36


@dataclass(frozen=True)
class Reading:
    """The canaries' mean scores over some rounds of asking."""

    scores: list[float]
    rounds: int = 1
    noise: float = 0  # a score's standard deviation from call to call; one round cannot measure it

    @classmethod
    def of(cls, rounds: Sequence[Sequence[float]]) -> Self:
        means = [fmean(scores) for scores in zip(*rounds, strict=True)]
        squares = sum(math.dist(scores, means) ** 2 for scores in rounds)
        noise = math.sqrt(squares / len(means) / max(len(rounds) - 1, 1))
        return cls([round(mean, 4) for mean in means], len(rounds), round(noise, 4))

    @property
    def is_complete(self) -> bool:
        is_exact = self.rounds >= FEWEST_ROUNDS and self.noise / math.sqrt(self.rounds) <= SMALL_ERROR
        return is_exact or self.rounds >= MOST_ROUNDS

    def differs_from(self, pinned: "Reading") -> bool:
        """Whether the two are further apart than both other hardware and their noise can explain."""
        if same_canaries(self.scores, pinned.scores):
            return False
        # Backscore 0.1 pinned one round, which was presumably as noisy as the server is now.
        pinned_noise = pinned.noise if pinned.rounds > 1 else self.noise
        squared_error = (
            min(self.noise, LARGEST_NOISE) ** 2 / self.rounds + min(pinned_noise, LARGEST_NOISE) ** 2 / pinned.rounds
        )
        return math.dist(self.scores, pinned.scores) ** 2 > BEYOND_CHANCE * squared_error


def same_canaries(these: Sequence[float], those: Sequence[float]) -> bool:
    if len(these) != len(those):
        return False
    drifts = [abs(this - that) for this, that in zip(these, those, strict=True)]
    return max(drifts) <= LARGEST_DRIFT and fmean(drifts) <= MEAN_DRIFT


def read_canaries(ask_round: Callable[[], Sequence[float]], expected: Sequence[Reading]) -> Reading:
    """Asks until the scores are close to an expected reading, or else until the reading is complete."""
    rounds = []
    while True:
        rounds.append(ask_round())
        reading = Reading.of(rounds)
        if reading.is_complete or any(_confirms(reading, each) for each in expected):
            return reading


def _confirms(reading: Reading, expected: Reading) -> bool:
    # Where scores are known to be noisy, a single round of other weights may come close by luck.
    needed = 3 if max(reading.noise, expected.noise) > MEAN_DRIFT / 3 else 1
    return reading.rounds >= needed and same_canaries(reading.scores, expected.scores)
