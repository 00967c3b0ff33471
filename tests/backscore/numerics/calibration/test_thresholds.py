import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backscore.numerics.calibration import methods
from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.samples import Sample
from backscore.numerics.calibration.score_counts import POSSIBLE_SCORES, ScoreCounts
from backscore.numerics.calibration.thresholds import cheapest, for_precision, table
from benchmarks.calibration import POPULATION, draw
from benchmarks.thresholds import SITUATIONS, broken_and_recall, selections

quick = settings(derandomize=True, max_examples=50, deadline=None, database=None)


def cases(*groups):
    """A sample from (score, positives, negatives)."""
    pairs = [(score, label) for score, yes, no in groups for label in [1] * yes + [0] * no]
    return Sample.of(*zip(*pairs, strict=True))


def test_a_case_passes_a_threshold_that_it_equals():
    rows = {row.threshold: row for row in table(cases((0.1, 1, 5), (0.15, 3, 1)))}
    assert len(rows) == 19
    assert (rows[0.15].passed, rows[0.15].share, rows[0.15].precision, rows[0.15].recall) == (4, 0.4, 0.75, 0.75)
    assert (rows[0.2].passed, rows[0.2].precision, rows[0.2].precision_low, rows[0.2].recall) == (0, None, None, 0)


def test_fifty_nine_right_of_fifty_nine_are_the_fewest_that_show_95_percent():
    assert for_precision(cases((0.2, 0, 100), (0.9, 58, 0)), 0.95, None) is None
    found = for_precision(cases((0.2, 0, 100), (0.9, 59, 0)), 0.95, None)
    assert (found.threshold, found.passed) == (0.9, 59)
    assert found.precision_low == pytest.approx(0.05 ** (1 / 59))


def test_a_few_wrong_cases_at_the_very_top_do_not_end_the_search():
    assert for_precision(cases((0.1, 0, 500), (0.8, 1000, 10), (0.99, 50, 10)), 0.95, None).threshold == 0.8


def test_a_plateau_passes_whole_or_not_at_all():
    labelled = cases((0.2, 0, 300), (0.5, 90, 10), (0.9, 400, 0))
    assert for_precision(labelled, 0.9, None).passed == 500
    assert for_precision(labelled, 0.9, Curve((0.5, 0.9), (0.25, 0.75))).passed == 400
    assert for_precision(labelled, 0.9, Curve((0.5,), (0.75,))) is None


@quick
@given(st.integers(0, 1000), st.sampled_from([0.3, 0.6, 0.9]), st.sampled_from([methods.beta, methods.isotonic]))
def test_the_threshold_is_short_and_survives_rounding_noise(seed, target, fit):
    scores, labels = draw(np.random.default_rng(seed), SITUATIONS["underconfident"][0], 500)
    curve = fit(ScoreCounts.of(scores, labels))
    found = for_precision(Sample.of(scores, labels), target, curve)
    json.dumps(asdict(found), allow_nan=False)
    assert found.precision_low >= target
    assert found.passed == np.sum(curve(scores) >= found.threshold)
    assert round(found.threshold, 9) == found.threshold
    assert found.threshold == 0 or np.abs(curve(POSSIBLE_SCORES) - found.threshold).min() > 1e-10


def simulate(name, size, draws):
    rng, (truth, target) = np.random.default_rng(7), SITUATIONS[name]
    passing = (selections(*draw(rng, truth, size), target) for _ in range(draws))
    return np.mean([[broken_and_recall(each, truth(POPULATION), target) for each in ways] for ways in passing], axis=0)


def test_the_promise_holds_where_an_uncorrected_search_breaks_it():
    raw, isotonic, uncorrected = simulate("flat, just short", 1000, draws=200)[:, 0]
    assert max(raw, isotonic) <= 0.05
    assert uncorrected > 0.15


def test_caution_costs_little_recall_on_many_labels():
    raw, isotonic, uncorrected = simulate("calibrated", 5000, draws=20)[:, 1]
    assert min(raw, isotonic) > 0.9 * uncorrected


@quick
@given(
    st.lists(st.tuples(st.integers(0, 20).map(lambda step: step / 20), st.booleans()), min_size=1, max_size=30),
    st.integers(0, 9),
    st.integers(1, 9),
)
def test_no_threshold_is_cheaper_than_the_cheapest(pairs, cost_fp, cost_fn):
    p, labels = map(np.array, zip(*pairs, strict=True))

    def cost(threshold):
        return np.mean(np.where(p >= threshold, cost_fp * ~labels, cost_fn * labels))

    found, mean_cost = cheapest(Sample.of(p, labels), cost_fp, cost_fn)
    assert mean_cost == pytest.approx(cost(found.threshold))
    assert mean_cost == pytest.approx(min(map(cost, [*p, 2])))


def test_among_equally_cheap_thresholds_the_costs_decide():
    assert cheapest(cases((0.05, 0, 9), (0.95, 9, 0)), cost_fp=1, cost_fn=4)[0].threshold == 0.2


@pytest.mark.parametrize("costs", [(0, 0), (-1, 2), (np.nan, 1), (1, np.inf)])
def test_refuses_senseless_costs(costs):
    with pytest.raises(ValueError, match="costs must be"):
        cheapest(Sample.of([0.5], [1]), *costs)


@pytest.mark.parametrize("target", [0, 95, np.nan])
def test_refuses_a_senseless_precision(target):
    with pytest.raises(ValueError, match="precision must be"):
        for_precision(Sample.of([0.5], [1]), target, None)


def test_nothing_shows_perfect_precision_and_no_labels_show_nothing():
    assert for_precision(cases((0.9, 1000, 0)), 1, None) is None
    assert for_precision(Sample.of([], []), 0.9, None) is None
