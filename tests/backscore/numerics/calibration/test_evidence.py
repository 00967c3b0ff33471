import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from backscore.numerics.calibration.curve import Curve
from backscore.numerics.calibration.evidence import OptionQuality, choice_quality, evaluate, reliability
from backscore.numerics.calibration.samples import Sample
from benchmarks.calibration import CURVES, draw


def test_the_worked_example():
    scores = [0.05, 0.2, 0.4, 0.55, 0.7, 0.8, 0.9, 0.95]
    mapped = Curve((0.1, 0.4, 0.7, 0.9), (0.25, 0.375, 0.375, 0.75))(scores)
    found = evaluate(scores, mapped, [0, 0, 1, 0, 1, 1, 0, 1], (0.1, 0.9))
    assert (found.raw_brier, found.mapped_brier, found.raw_log_loss, found.mapped_log_loss) == pytest.approx(
        (0.2059375, 0.23573133680555555, 0.6153665195535283, 0.6641906590609915), rel=0, abs=1e-12
    )
    assert found.brier_difference.estimate == pytest.approx(0.23573133680555555 - 0.2059375)
    assert (found.test_count, found.test_positives, found.outside_fitted_range) == (8, 4, 2)
    assert (found.raw_auc, found.mapped_auc) == (12 / 16, 11.5 / 16)
    assert found.raw_calibration_error == pytest.approx(2.75 / 8)
    assert found.ties_introduced == 5  # Three on the plateau and two at the clipped top.
    assert found.verdict == "too few cases to tell"


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0, 1), st.integers(0, 1)), min_size=1, max_size=12))
def test_any_evidence_can_be_stored_and_its_intervals_hold_their_estimates(cases):
    found = evaluate(*zip(*cases, strict=True), (0, 1))
    json.dumps(asdict(found), allow_nan=False)
    assert sum(each.count for each in found.mapped_reliability) == len(cases)
    for interval in (found.brier_difference, found.log_loss_difference):
        assert interval.low - 1e-12 <= interval.estimate <= interval.high + 1e-12


@pytest.mark.parametrize(("truth", "verdict"), [("inflated", "better"), ("calibrated", "worse")])
def test_enough_cases_give_a_verdict(truth, verdict):
    scores, labels = draw(np.random.default_rng(7), CURVES[truth], 300)
    assert evaluate(scores, CURVES["inflated"](scores), labels, (0, 1)).verdict == verdict


def test_a_sample_without_the_rare_class_does_not_flatter_a_lower_map():
    found = evaluate(np.full(30, 0.05), np.full(30, 0.001), np.zeros(30), (0, 1))
    assert found.mapped_brier < found.raw_brier
    assert (found.verdict, found.raw_auc, found.ties_introduced) == ("too few cases to tell", None, 0)


def test_a_map_that_is_certain_and_wrong_is_not_better():
    found = evaluate(np.full(2000, 0.5), np.zeros(2000), np.arange(2000) < 300, (0, 1))
    assert found.brier_difference.high < 0 < found.log_loss_difference.low
    assert found.verdict != "better"


def test_equally_good_maps_rarely_get_a_verdict():
    rng, mapped = np.random.default_rng(7), CURVES["inflated"]
    samples = (draw(rng, lambda s: (s + mapped(s)) / 2, 30) for _ in range(200))
    verdicts = [evaluate(scores, mapped(scores), labels, (0, 1)).verdict for scores, labels in samples]
    assert verdicts.count("too few cases to tell") >= 190


def test_no_cases_are_refused():
    with pytest.raises(ValueError, match="no cases"):
        evaluate([], [], [], (0, 1))


def test_bins_include_their_low_edge_and_the_last_includes_one():
    bins = reliability(Sample.of([0, 0.3, 0.3, 0.3999, 0.7, 1], [0, 1, 0, 0, 1, 1]))
    assert [(each.low, each.count, each.positives) for each in bins] == [
        (0, 1, 0),
        (0.3, 3, 1),
        (0.7, 1, 1),
        (0.9, 1, 1),
    ]
    assert (bins[1].observed_low, bins[1].observed_high) == pytest.approx(binomtest(1, 3).proportion_ci())


def test_choice_quality_keeps_the_options_order_and_marks_what_is_undefined():
    picked, truth = list("bbaab"), list("baacb")
    quality = choice_quality(picked, truth, list("bacd"))
    assert quality.accuracy == 0.6
    assert quality.macro_f1 == pytest.approx(f1_score(truth, picked, average="macro"))
    assert quality.confusion == ((2, 0, 0, 0), (1, 1, 0, 0), (0, 1, 0, 0), (0, 0, 0, 0))
    assert quality.per_option == (
        OptionQuality("b", 2, 2 / 3, 1),
        OptionQuality("a", 2, 0.5, 0.5),
        OptionQuality("c", 1, None, 0),
        OptionQuality("d", 0, None, None),
    )


def test_choice_quality_names_an_unknown_option():
    with pytest.raises(ValueError, match="options: z"):
        choice_quality(["a"], ["z"], ["a", "b"])
