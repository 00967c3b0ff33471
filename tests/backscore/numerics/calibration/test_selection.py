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
from backscore.numerics.calibration.selection import CannotFit, FitCases, choose
from benchmarks.calibration import CURVES, draw, excess, excess_on_a_real_task, real_tasks, served
from tests import complaints

quick = settings(derandomize=True, max_examples=25, deadline=None, database=None)
any_score = st.sampled_from([0, 0.5, 1]) | st.integers(0, 10_000).map(lambda step: step / 10_000)


@st.composite
def fittable(draw):
    labels = draw(st.permutations([0, 1] * 5 + draw(st.lists(st.integers(0, 1), max_size=40))))
    return [draw(any_score) for _ in labels], labels


def choose_for(scores, labels, method="auto"):
    return choose(FitCases.of(scores, labels), method)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def test_isotonic_gives_the_worked_examples_knots_and_loses_to_raw():
    fitted = choose_for(
        np.repeat([0.1, 0.4, 0.7, 0.9], 4), [0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 0, 1, 0, 1, 1, 1], "isotonic"
    )
    assert (fitted.curve.x, fitted.curve.y) == ((0.1, 0.4, 0.7, 0.9), (0.25, 0.375, 0.375, 0.75))
    assert [candidate.name for candidate in fitted.comparison] == ["raw", "isotonic"]
    assert not fitted.beats_raw
    assert "did not beat the raw score" in fitted.reason


@quick
@given(fittable())
def test_isotonic_is_scikit_learns(cases):
    model = IsotonicRegression(y_min=0, y_max=1, increasing=True, out_of_bounds="clip").fit(*cases)
    curve = choose_for(*cases, "isotonic").curve
    np.testing.assert_allclose(curve(POSSIBLE_SCORES), model.predict(POSSIBLE_SCORES), rtol=0, atol=1e-12)


@quick
@given(fittable())
def test_auto_is_never_certain_and_can_be_stored(cases):
    fitted = choose_for(*cases)
    assert 0 < fitted.curve.y[0] <= fitted.curve.y[-1] < 1
    assert 0 < fitted.out_of_fold.min() <= fitted.out_of_fold.max() < 1
    json.dumps(asdict(fitted) | {"out_of_fold": fitted.out_of_fold.tolist()}, allow_nan=False)


def test_a_perfect_step_is_followed_but_not_to_certainty(rng):
    fitted = choose_for(*draw(rng, lambda s: s > 0.6, 2000))
    assert fitted.method == "isotonic"
    assert 0 < fitted.curve(0.58) < 0.01
    assert 0.99 < fitted.curve(0.62) <= fitted.curve(1) < 1


def test_a_smooth_distortion_gets_a_smooth_map_every_time(rng):
    cases = draw(rng, CURVES["inflated"], 2000)
    fitted = choose_for(*cases)
    assert (fitted.method, fitted.beats_raw) == ("beta", True)
    assert excess(fitted.curve, CURVES["inflated"]) < 0.001
    assert len(fitted.curve.x) < 400
    assert choose_for(*cases) == fitted


def test_a_blend_beats_both_of_its_parts_on_a_wavy_curve(rng):
    truth = CURVES["wavy"]
    cases = draw(rng, truth, 30_000)
    fitted, counts = choose_for(*cases), ScoreCounts.of(*cases)
    assert "smoothed with" in fitted.reason
    assert excess(fitted.curve, truth) < min(excess(fit(counts), truth) for fit in (methods.beta, methods.isotonic))


def test_knots_follow_a_steep_beta_curve():
    p = expit(-20 * np.log(1 / POSSIBLE_SCORES[1:-1] - 1))
    cases = np.full_like(p, 1e6)
    curve = methods.beta(ScoreCounts(POSSIBLE_SCORES[1:-1], cases, cases * p))
    assert np.abs(curve(POSSIBLE_SCORES[1:-1]) - p).max() < 0.001


def test_calibrated_scores_are_mostly_left_alone(rng):
    fits = [choose_for(*draw(rng, CURVES["calibrated"], 100)) for _ in range(20)]
    assert sum(fitted.beats_raw for fitted in fits) < 10
    assert np.mean([excess(served(fitted), CURVES["calibrated"]) for fitted in fits]) < 0.003


def test_a_cases_label_does_not_reach_its_own_prediction(rng):
    scores, labels = draw(rng, CURVES["inflated"], 200)
    before = choose_for(scores, labels, "beta").out_of_fold
    labels[17] ^= 1
    after = choose_for(scores, labels, "beta").out_of_fold
    assert after[17] == before[17]
    assert not np.array_equal(after, before)


def test_near_duplicates_share_a_fold_and_add_no_certainty(rng):
    scores, labels = draw(rng, CURVES["inflated"], 200)
    once = FitCases.of(scores, labels)
    thrice = FitCases.of(np.repeat(scores, 3), np.repeat(labels, 3), groups=np.repeat(rng.permutation(200), 3))
    assert np.array_equal(thrice.folds, np.repeat(once.folds, 3))
    assert thrice.level_weights.sum() == pytest.approx(200)
    np.testing.assert_allclose(choose(thrice).out_of_fold[::3], choose(once).out_of_fold, atol=1e-4)


@pytest.mark.parametrize("positives", [0, 4, 96, 100])
def test_only_isotonic_needs_five_of_each_class(positives):
    cases = FitCases.of(np.full(100, 0.5), np.arange(100) < positives)
    with pytest.raises(CannotFit, match=f"there are {positives} positive and {100 - positives} negative"):
        choose(cases, "isotonic")
    fitted = choose(cases)
    assert fitted.beats_raw
    assert fitted.curve(0.5) == pytest.approx(positives / 100, abs=0.02)


def test_a_handful_of_labels_gives_a_reason():
    with pytest.raises(CannotFit, match="at least 10 different tickets, and has 9"):
        choose_for(np.full(9, 0.5), np.arange(9) % 2)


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
        choose_for(scores, labels, method)


@complaints.needed
def test_auto_has_half_of_isotonics_excess_loss_on_real_scores(rng):
    rows = list(excess_on_a_real_task(rng, *real_tasks()["debt_collection"], size=300, draws=20))
    _, isotonic, auto = np.mean(rows, axis=0)
    assert auto < isotonic / 2
