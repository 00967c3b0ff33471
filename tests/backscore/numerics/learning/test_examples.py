import numpy as np
import pytest

from backscore.numerics.learning.examples import ERRORS_TO_REPLACE
from tests.topics import invent


def test_the_interval_holds_with_repeats_and_unequal_weights():
    everyone, _ = invent(100_000)
    softer = 0.2 + 0.6 * everyone.raw
    truth, rng, held = everyone.gain(softer, everyone.raw).estimate, np.random.default_rng(0), 0
    for _ in range(400):
        cases = np.repeat(rng.choice(100_000, 150), rng.integers(1, 6, 150))
        sample = everyone[cases]
        sample.weights[:] = rng.uniform(1, 4, len(cases))
        gain = sample.gain(softer[cases], sample.raw)
        held += gain.low <= truth <= gain.high
    assert held / 400 == pytest.approx(0.95, abs=0.03)


def test_a_sure_gain_that_is_too_small_to_matter_beats_nothing():
    examples, _ = invent(5000)
    nudged = 0.997 * examples.raw + 0.003 * np.eye(2)[examples.truths]
    assert examples.gain(nudged, examples.raw).low > 0
    assert not examples.beats(nudged, examples.raw, ERRORS_TO_REPLACE)


def test_one_case_shows_nothing():
    one, _ = invent(1)
    gain = one.gain(np.eye(2)[one.truths], one.raw)
    assert gain.low < 0 < gain.high
