import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.isotonic import IsotonicRegression

from backscore.numerics.calibration import methods
from backscore.numerics.calibration.score_counts import POSSIBLE_SCORES, ScoreCounts
from backscore.numerics.calibration.selection import CannotFit, choose
from benchmarks.calibration import CURVES, draw, excess, excess_on_a_real_task, real_tasks, served
from tests import complaints

quick = settings(derandomize=True, max_examples=25, deadline=None, database=None)
any_score = st.sampled_from([0, 0.5, 1]) | st.integers(0, 10_000).map(lambda step: step / 10_000)


@st.composite
def fittable(draw):
    labels = draw(st.permutations([0, 1] * 5 + draw(st.lists(st.integers(0, 1), max_size=40))))
    return [draw(any_score) for _ in labels], labels


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def test_isotonic_gives_the_worked_examples_knots_and_loses_to_raw():
    choice = choose(np.repeat([0.1, 0.4, 0.7, 0.9], 4), [0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 0, 1, 0, 1, 1, 1], "isotonic")
    assert (choice.curve.x, choice.curve.y) == ((0.1, 0.4, 0.7, 0.9), (0.25, 0.375, 0.375, 0.75))
    assert [candidate.name for candidate in choice.comparison] == ["raw", "isotonic"]
    assert not choice.beats_raw
    assert "did not beat the raw score" in choice.reason


@quick
@given(fittable())
def test_isotonic_is_scikit_learns(cases):
    model = IsotonicRegression(y_min=0, y_max=1, increasing=True, out_of_bounds="clip").fit(*cases)
    curve = choose(*cases, "isotonic").curve
    np.testing.assert_allclose(curve(POSSIBLE_SCORES), model.predict(POSSIBLE_SCORES), rtol=0, atol=1e-12)


@quick
@given(fittable())
def test_auto_is_never_certain_and_can_be_stored(cases):
    choice = choose(*cases)
    assert 0 < choice.curve.y[0] <= choice.curve.y[-1] < 1
    assert 0 < choice.out_of_fold.min() <= choice.out_of_fold.max() < 1
    json.dumps(asdict(choice) | {"out_of_fold": choice.out_of_fold.tolist()}, allow_nan=False)


def test_a_perfect_step_is_followed_but_not_to_certainty(rng):
    choice = choose(*draw(rng, lambda s: s > 0.6, 2000))
    assert choice.method == "isotonic"
    assert 0 < choice.curve(0.58) < 0.01
    assert 0.99 < choice.curve(0.62) <= choice.curve(1) < 1


def test_a_smooth_distortion_gets_a_smooth_map_every_time(rng):
    cases = draw(rng, CURVES["inflated"], 2000)
    choice = choose(*cases)
    assert (choice.method, choice.beats_raw, choice.window) == ("beta", True, 2000)
    assert excess(choice.curve, CURVES["inflated"]) < 0.001
    assert len(choice.curve.x) < 400
    assert choose(*cases) == choice


def test_a_blend_beats_both_of_its_parts_on_a_wavy_curve(rng):
    truth = CURVES["wavy"]
    cases = draw(rng, truth, 30_000)
    choice, counts = choose(*cases), ScoreCounts.of(*cases)
    assert "smoothed with" in choice.reason
    assert excess(choice.curve, truth) < min(excess(fit(counts), truth) for fit in (methods.beta, methods.isotonic))


def test_knots_follow_a_steep_beta_curve():
    p = expit(-20 * np.log(1 / POSSIBLE_SCORES[1:-1] - 1))
    cases = np.full_like(p, 1e6)
    curve = methods.beta(ScoreCounts(POSSIBLE_SCORES[1:-1], cases, cases * p))
    assert np.abs(curve(POSSIBLE_SCORES[1:-1]) - p).max() < 0.001


def test_calibrated_scores_are_mostly_left_alone(rng):
    choices = [choose(*draw(rng, CURVES["calibrated"], 100)) for _ in range(20)]
    assert sum(choice.beats_raw for choice in choices) < 10
    assert np.mean([excess(served(choice), CURVES["calibrated"]) for choice in choices]) < 0.003


def test_a_cases_label_does_not_reach_its_own_prediction(rng):
    scores, labels = draw(rng, CURVES["inflated"], 200)
    before = choose(scores, labels, "beta").out_of_fold
    labels[17] ^= 1
    after = choose(scores, labels, "beta").out_of_fold
    assert after[17] == before[17]
    assert not np.array_equal(after, before)


def test_only_auto_follows_a_shift(rng):
    cases = np.hstack([draw(rng, CURVES["overconfident"], 3000), draw(rng, CURVES["inflated"], 500)])
    auto, everything = choose(*cases), choose(*cases, "beta")
    assert 400 < auto.window < 600
    assert len(auto.out_of_fold) == auto.window
    assert "shifted" in auto.reason
    assert auto.curve == choose(*cases[:, -auto.window :]).curve
    assert everything.window == 3500
    assert excess(auto.curve, CURVES["inflated"]) < excess(everything.curve, CURVES["inflated"]) / 10


@pytest.mark.parametrize("positives", [0, 4, 96, 100])
def test_too_few_of_a_class_gives_a_reason(positives):
    with pytest.raises(CannotFit, match=f"there are {positives} positive and {100 - positives} negative"):
        choose(np.full(100, 0.5), np.arange(100) < positives)


@pytest.mark.parametrize(
    ("scores", "labels", "method", "complaint"),
    [
        ([0.5], [0, 1], "auto", "one label for each"),
        ([np.nan], [1], "auto", "from 0 to 1"),
        ([0.5], [2], "auto", "0 or 1"),
        ([0.5], [1], "platt", "not 'platt'"),
    ],
)
def test_refuses_bad_input(scores, labels, method, complaint):
    with pytest.raises(ValueError, match=complaint):
        choose(scores, labels, method)


@complaints.needed
def test_auto_has_half_of_isotonics_excess_loss_on_real_scores(rng):
    rows = list(excess_on_a_real_task(rng, *real_tasks()["debt_collection"], size=300, draws=20))
    _, isotonic, auto = np.mean(rows, axis=0)
    assert auto < isotonic / 2
