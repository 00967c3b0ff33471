"""Exact (Clopper-Pearson) intervals for a share."""

from scipy.special import betaincinv


def share_with_interval(
    hits: int, total: int, confidence: float = 0.95
) -> tuple[float, float, float] | tuple[None, None, None]:
    """The share, its low end and its high end; None for each when there is nothing to count."""
    if total == 0:
        return None, None, None
    return hits / total, *interval(hits, total, confidence)


def interval(hits: int, total: int, confidence: float = 0.95) -> tuple[float, float]:
    tail = (1 - confidence) / 2
    low = float(betaincinv(hits, total - hits + 1, tail)) if hits > 0 else 0.0
    high = float(betaincinv(hits + 1, total - hits, 1 - tail)) if hits < total else 1.0
    return low, high
