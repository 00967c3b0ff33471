"""The statistics of draws and biased labels, against a known truth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from backscore.numerics.calibration.samples import Sample
from backscore.numerics.sampling.chances import EVEN_SHARE, appeal, draw_cases
from benchmarks.labelling.desk import Team, complaint_desks, simulated_desk
from tests import complaints


@pytest.fixture
def rng(monkeypatch):
    monkeypatch.setattr(Team, "quick", True)
    return np.random.default_rng(11)


def test_each_case_is_drawn_as_often_as_its_recorded_chance_says(rng):
    p = np.append(np.linspace(0, 1, 18), [np.nan, np.nan])
    groups = np.append(np.arange(12), np.full(8, 12))
    drawn, recorded = np.zeros(20), np.zeros(20)
    for _ in range(3000):
        taken, chances = draw_cases(appeal(p, EVEN_SHARE), p, groups, 5, rng)
        assert len(set(groups[taken])) == len(taken) == 5
        drawn[taken] += 1
        recorded[taken] = chances
    assert recorded.min() > 0.05
    np.testing.assert_allclose(drawn / 3000, recorded, atol=0.03)


@settings(derandomize=True, max_examples=30, deadline=None, database=None)
@given(st.integers(0, 40), st.integers(1, 40), st.floats(0.1, 50), st.integers(1, 3))
def test_neither_equal_weights_nor_repeats_change_the_exact_interval(hits, misses, weight, repeats):
    labels = np.repeat(np.arange(hits + misses) < hits, repeats)
    groups = np.repeat(np.arange(hits + misses), repeats)
    sample = Sample.of(np.full(len(labels), 0.5), labels, np.full(len(labels), weight), groups)
    assert sample.rate(sample.p > 0)[1:] == pytest.approx(binomtest(hits, hits + misses).proportion_ci(), abs=1e-6)


def test_random_labels_rarely_raise_an_alarm_and_their_interval_holds(rng):
    desk = simulated_desk(rng, rate=0.1, separation=1.5, size=4000)
    fits = [Team(desk, rng).find_some(300).refit() for _ in range(100)]
    assert sum(fit.picked != "sound" for fit in fits) <= 2
    levels = [fit.weighted.level for fit in fits]
    assert 88 <= sum(level.low < desk.outcomes.mean() < level.high for level in levels) < 100


def test_a_file_of_positives_and_a_file_of_negatives_are_one_balanced_set(rng):
    desk = simulated_desk(rng, rate=0.1, separation=2, size=4000)
    fit = Team(desk, rng).find_some(200, desk.truths == 0).find_some(200, desk.truths == 1).refit()
    assert fit.picked == "truth"
    assert fit.weighted.level.low < desk.outcomes.mean() < fit.weighted.level.high < 0.2


def test_a_tag_does_not_spoil_a_review_of_high_scores(rng):
    desk = simulated_desk(rng, rate=0.1, separation=2, size=4000)
    fit = Team(desk, rng).find_some(400, desk.scores > 0.5).find_some(150, desk.truths == 1).refit()
    assert fit.picked == "one answer+score"
    assert fit.weighted.level.low < desk.outcomes.mean() < fit.weighted.level.high


def test_drawn_labels_give_a_rare_events_total_far_better_than_as_many_random_ones(rng):
    desk = simulated_desk(rng, rate=0.02, separation=3.5, size=4000)

    def squared_error(teams):
        return np.mean([(team.refit().curve(desk.scores).sum() - desk.outcomes.sum()) ** 2 for team in teams])

    drawn = squared_error(Team(desk, rng).draw(400, rounds=4) for _ in range(25))
    assert drawn < 0.7 * squared_error(Team(desk, rng).draw_evenly(400) for _ in range(75))


@complaints.needed
def test_a_balanced_file_of_real_complaints_is_within_30_percent_on_average(rng):
    desk = complaint_desks()["debt_collection"]
    fits = [
        Team(desk, rng).find_some(250, desk.truths == 0).find_some(250, desk.truths == 1).refit() for _ in range(15)
    ]
    assert np.mean([abs(fit.curve(desk.scores).sum() / 328 - 1) for fit in fits]) < 0.3
