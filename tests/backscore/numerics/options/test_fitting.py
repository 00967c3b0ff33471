"""Fitting an option map, against a known one."""

import numpy as np
import pytest

from backscore.numerics.options.fitting import fit_option_map, out_of_fold
from backscore.numerics.options.levels import errors_from_labels
from backscore.numerics.options.option_map import OptionMap

TRUE_MAP = OptionMap(0.5, (1.0, 0.0, -1.0))


def cases(rng, count):
    raw = rng.dirichlet([0.4] * 3, count).round(4)
    return raw, (rng.random((count, 1)) > TRUE_MAP(raw).cumsum(axis=1)[:, :-1]).sum(axis=1)


def test_many_labels_find_the_true_map_and_none_leave_the_scores_alone():
    raw, truths = cases(np.random.default_rng(0), 10_000)
    assert fit_option_map(raw, truths, np.ones(len(raw)))(raw) == pytest.approx(TRUE_MAP(raw), abs=0.03)
    assert fit_option_map(raw, truths, np.zeros(len(raw)))(raw) == pytest.approx(raw, abs=1e-3)


def test_no_label_reaches_the_out_of_fold_value_of_its_own_case():
    raw, truths = cases(np.random.default_rng(0), 50)
    folds = np.arange(50) % 5
    changed = np.where(folds == 0, (truths + 1) % 3, truths)
    before, after = (out_of_fold(raw, each, np.ones(50), folds) for each in (truths, changed))
    assert ((before == after).all(axis=1) == (folds == 0)).all()


def test_the_stated_error_of_each_share_is_the_real_one():
    rng = np.random.default_rng(0)
    everyone, _ = cases(rng, 5000)
    log_odds, stated = [], []
    for _ in range(150):
        raw, truths = cases(rng, 200)
        fitted = fit_option_map(raw, truths, np.ones(200))
        share = fitted(everyone).mean(axis=0)
        log_odds.append(np.log(share / (1 - share)))
        stated.append(errors_from_labels(fitted(raw), truths, np.ones(200), np.arange(200)))
    assert np.mean(stated, axis=0) == pytest.approx(np.std(log_odds, axis=0), rel=0.2)
