import numpy as np
import pytest

from backscore.numerics.calibration.drift import steady_window
from benchmarks.calibration import CURVES, draw


def window(*stretches):
    rng = np.random.default_rng(7)
    scores, labels = np.hstack([draw(rng, CURVES[name], size) for name, size in stretches])
    return steady_window(scores, labels.astype(int), 5)


@pytest.mark.parametrize("name", CURVES)
def test_a_steady_relation_keeps_every_case(name):
    assert window((name, 5000)) == 5000


def test_finds_a_change_of_slope_that_leaves_the_base_rate_alone():
    assert window(("underconfident", 3000), ("overconfident", 1000)) == pytest.approx(1000, rel=0.1)


def test_finds_the_last_of_two_shifts_when_the_first_is_larger():
    assert window(("useless", 3000), ("underconfident", 3000), ("calibrated", 1000)) == pytest.approx(1000, rel=0.2)


def test_a_new_mix_of_scores_is_no_drift():
    rng = np.random.default_rng(7)
    scores = np.append(rng.beta(1, 3, 5000), rng.beta(3, 1, 1000)).round(4)
    assert steady_window(scores, (rng.random(6000) < CURVES["step"](scores)).astype(int), 5) == 6000


def test_cases_sorted_by_label_are_no_drift():
    scores, labels = draw(np.random.default_rng(7), CURVES["calibrated"], 1000)
    order = labels.argsort(kind="stable")
    assert steady_window(scores[order], labels[order], 5) == 1000


@pytest.mark.parametrize("score", [0.0, 0.3, 1.0])
def test_finds_a_new_base_rate_under_one_constant_score(score):
    labels = np.append(np.arange(1000) % 10 == 0, np.arange(300) % 2).astype(int)
    assert steady_window(np.full(1300, score), labels, 5) == pytest.approx(300, rel=0.05)
