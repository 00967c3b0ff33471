"""Intervals for a share of weighted cases. With equal weights they are the exact (Clopper-Pearson) ones."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv

from backscore.numerics.calibration.score_counts import Floats


@dataclass(frozen=True)
class Mass:
    """A sum of weights, taken to follow a gamma distribution. The fields may be arrays, for many sums at once."""

    total: ArrayLike
    variance: ArrayLike
    next_weight: ArrayLike  # what one more case would add

    def shape_and_scale(self, *, one_more: bool) -> tuple[Floats, Floats]:
        extra = np.multiply(self.next_weight, one_more)
        total, variance = np.add(self.total, extra), np.add(self.variance, extra**2)
        scale = np.maximum(variance, 1e-300) / np.maximum(total, 1e-300)
        return total / scale, scale


def lowest_share(hits: Mass, misses: Mass, risk: float) -> float:
    """A lower bound on hits / (hits + misses). Like Clopper and Pearson's, it allows for one more miss."""
    (a, hit_scale), (b, miss_scale) = hits.shape_and_scale(one_more=False), misses.shape_and_scale(one_more=True)
    return with_odds_times(float(betaincinv(a, b, risk)), float(hit_scale / miss_scale)) if a > 0 else 0.0


def share_interval(hits: Mass, misses: Mass, confidence: float = 0.95) -> tuple[float, float]:
    risk = (1 - confidence) / 2
    return lowest_share(hits, misses, risk), 1 - lowest_share(misses, hits, risk)


def risk_of_less(hits: Mass, misses: Mass, share: float) -> Floats:
    """The p-value against the true share being no more than `share`."""
    (a, hit_scale), (b, miss_scale) = hits.shape_and_scale(one_more=False), misses.shape_and_scale(one_more=True)
    odds = share / (1 - share) * miss_scale / hit_scale
    return np.asarray(np.where(a > 0, betainc(np.maximum(a, 1e-9), b, odds / (1 + odds)), 1.0))


def with_odds_times(share: float, factor: float) -> float:
    return share * factor / (share * factor + 1 - share)
