from dataclasses import replace

import numpy as np
import pytest

from backscore.numerics.learning import ridge
from backscore.numerics.learning.examples import ERRORS_TO_SERVE, Examples
from backscore.numerics.learning.learner import Learner
from backscore.numerics.learning.training import calibrated_out_of_fold, train
from tests.topics import chinese_word, invent


@pytest.fixture(params=["exact", "by folds"])
def solver(request, monkeypatch):
    if request.param == "by folds":
        monkeypatch.setattr(ridge, "MOST_SOLVED_EXACTLY", 0)


def trained(examples, *columns):
    learner, readings = train(examples, [[column[case] for case in examples.distinct] for column in columns])
    return learner, learner.probabilities(examples.raw, readings)


def applied(learner, examples, *columns):
    return learner.probabilities(examples.raw, learner.read(columns))


@pytest.mark.usefixtures("solver")
@pytest.mark.parametrize("language", [{}, {"word": chinese_word, "space": ""}], ids=["English", "Chinese"])
def test_text_lowers_the_loss_on_new_cases_by_about_what_the_out_of_fold_values_say(language):
    examples, texts = invent(600, options=4, **language)
    new, new_texts = invent(2000, options=4, seed=1, **language)
    learner, out_of_fold = trained(examples, texts)
    loss = new.brier(applied(learner, new, new_texts))
    assert loss < 0.5 * new.brier(calibrated_out_of_fold(new))
    assert examples.brier(out_of_fold) == pytest.approx(loss, abs=0.05)


@pytest.mark.usefixtures("solver")
def test_a_cases_own_label_does_not_move_its_reading():
    examples, texts = invent(200)
    flipped = replace(examples, truths=np.where(np.arange(200) == 7, 1 - examples.truths, examples.truths))
    before, after = (train(each, [texts])[1].values for each in (examples, flipped))
    assert after[7] == pytest.approx(before[7], abs=1e-4)
    assert np.abs(after - before).max() > 0.01


def test_a_cases_own_label_does_not_move_its_blend():
    examples, texts = invent(60)
    learner, readings = train(examples, [texts])
    others = replace(examples, raw=np.where(readings.folds[:, None] == 0, 1 - examples.raw, examples.raw))
    moved = np.abs(train(others, [texts])[0].blends - learner.blends).max(axis=(1, 2))
    assert moved[0] == 0
    assert moved[1:].min() > 0.01


@pytest.mark.usefixtures("solver")
def test_near_duplicates_do_not_teach_each_other():
    once, texts = invent(150, telling=0)
    thrice = once[np.repeat(np.arange(150), 3)]
    texts = np.repeat(texts, 3).tolist()
    baseline = calibrated_out_of_fold(thrice)
    assert not thrice.beats(trained(thrice, texts)[1], baseline, ERRORS_TO_SERVE)
    taken_as_distinct = replace(thrice, groups=np.arange(450))
    assert thrice.beats(trained(taken_as_distinct, texts)[1], baseline, ERRORS_TO_SERVE)


def test_text_that_tells_nothing_seldom_wins_and_costs_little():
    new, new_texts = invent(1000, seed=99, telling=0)
    calibrated, costs = new.brier(calibrated_out_of_fold(new)), []
    for seed in range(20):
        examples, texts = invent(100, seed=seed, telling=0)
        learner, out_of_fold = trained(examples, texts)
        if examples.beats(out_of_fold, calibrated_out_of_fold(examples), ERRORS_TO_SERVE):
            costs.append(new.brier(applied(learner, new, new_texts)) - calibrated)
    assert len(costs) <= 2
    assert sum(costs) / 20 < 0.002


def test_texts_that_share_no_word_give_nothing_away():
    """Leaving a case out then moves its reading by its own label alone, in the contrary direction."""
    examples, _ = invent(30, strength=0)
    _, out_of_fold = trained(examples, [chr(0x4E00 + case) for case in range(30)])
    assert examples.brier(out_of_fold) >= examples.brier(calibrated_out_of_fold(examples)) - 0.002


def test_an_attribute_counts_beside_a_long_text_even_when_it_is_a_number():
    examples, texts = invent(200, telling=0, length=300)
    new, new_texts = invent(200, seed=1, telling=0, length=300)
    learner, _ = trained(examples, texts, [f"tier {truth}" for truth in examples.truths])
    assert new.accuracy(applied(learner, new, new_texts, [f"tier {truth}" for truth in new.truths])) > 0.98


def test_weights_set_the_level():
    examples, texts = invent(400, telling=0, strength=0.3)
    rare = replace(examples, weights=np.where(examples.truths == 1, 1.0, 9.0))
    assert np.average(trained(rare, texts)[1][:, 1], weights=rare.weights) == pytest.approx(0.1, abs=0.03)


@pytest.mark.usefixtures("solver")
def test_255_options_most_of_them_without_a_label():
    few, texts = invent(120, options=20, telling=0.4)
    examples = replace(few, raw=np.hstack([few.raw * 0.9, np.full((120, 235), 0.0004)]))
    _, p = trained(examples, texts)
    assert p.sum(axis=1) == pytest.approx(1)
    assert 0 < p.min() < p.max() < 1
    assert examples.accuracy(p) > 0.9


def test_levels_learn_from_their_order():
    rng = np.random.default_rng(0)
    urgency = rng.random(1300)
    texts = [" ".join(np.where(rng.random(20) < each, "hurry", "calm")) for each in urgency]
    levels = np.clip(urgency * 7 + rng.normal(0, 0.7, 1300), 0, 6).astype(int)
    cases = Examples(np.full((1300, 7), 1 / 7), levels, np.ones(1300), np.arange(1300))
    new = cases[np.arange(300, 1300)]
    ordered, unordered = (
        new.brier(applied(trained(replace(cases[np.arange(300)], ordered=flag), texts)[0], new, texts[300:]))
        for flag in (True, False)
    )
    assert ordered < unordered


@pytest.mark.parametrize("texts", [["", ""], ["?!", "\ud800"], ["x" * 100_000, "one word"]])
def test_odd_texts_and_a_single_label_value_give_probabilities(texts):
    examples = Examples(np.array([[1.0, 0], [0, 1]]), np.zeros(2, int), np.ones(2), np.arange(2))
    learner, out_of_fold = trained(examples, texts)
    assert np.isfinite([out_of_fold, applied(learner, examples, texts[::-1])]).all()


def test_a_stored_learner_gives_the_same_values():
    examples, texts = invent(100, options=3)
    learner, _ = trained(examples, texts, texts[::-1])
    again = Learner.from_bytes(learner.to_bytes())
    assert np.array_equal(applied(again, examples, texts, texts), applied(learner, examples, texts, texts))
