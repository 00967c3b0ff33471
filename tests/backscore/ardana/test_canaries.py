"""Noise against a change of model, by simulation."""

import random

import pytest

from backscore.ardana.canaries import Reading
from benchmarks.noise import NOISES, simulate_check


@pytest.mark.parametrize("noise", NOISES)
def test_noise_alone_is_no_change(noise):
    chance = random.Random(7)
    assert not any(simulate_check(chance, NOISES[noise], 0)[0] for _ in range(100))


def test_nor_is_it_for_a_model_that_was_pinned_from_one_noisy_round():
    chance = random.Random(7)
    assert not any(simulate_check(chance, NOISES["even, ±0.02"], 0, pinned_rounds=1)[0] for _ in range(200))


def test_a_change_is_caught_about_as_often_under_noise_as_without():
    chance = random.Random(7)
    assert sum(simulate_check(chance, NOISES["even, ±0.02"], 0.05)[0] for _ in range(300)) > 0.94 * 300


def test_wild_noise_does_not_excuse_other_scores():
    assert Reading([0.7] * 4, rounds=16, noise=0.3).differs_from(Reading([0.5] * 4))
