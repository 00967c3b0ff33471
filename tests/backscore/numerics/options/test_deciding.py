"""Thresholds for each option, against a known truth."""

import numpy as np

from backscore.numerics.calibration.samples import Sample
from backscore.numerics.options.deciding import for_options


def threshold_for(precision, p, right, groups=None):
    proven = for_options(Sample.of(p, right, groups=groups), np.zeros(len(p), np.int64), 1)
    return next((each.thresholds[0] for each in proven if each.precision == precision), None)


def test_a_proven_precision_rarely_fails_on_new_tickets():
    rng = np.random.default_rng(0)
    samples = (rng.uniform(0.5, 1, 300) for _ in range(30))
    thresholds = [threshold_for(0.85, p, rng.random(300) < p) for p in samples]
    proven = [threshold for threshold in thresholds if threshold]
    assert len(proven) >= 15
    assert sum((threshold + 1) / 2 < 0.85 for threshold in proven) <= 3


def test_a_form_letter_blocks_the_proof_only_if_it_is_routed_wrongly():
    rng = np.random.default_rng(0)
    p = np.append(rng.uniform(0.5, 1, 1000), np.full(400, 0.97))
    right, groups = rng.random(1000) < p[:1000], np.minimum(np.arange(1400), 1000)
    assert threshold_for(0.85, p, np.append(right, np.ones(400)), groups) <= threshold_for(0.85, p[:1000], right)
    assert (threshold_for(0.85, p, np.append(right, np.zeros(400)), groups) or 1) > 0.97
