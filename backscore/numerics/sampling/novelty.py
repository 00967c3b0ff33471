"""Whether recent tickets, or their labels, are unlike what a map was fitted on."""

import numpy as np

from backscore.numerics.calibration.score_counts import Floats, Ints
from backscore.numerics.sampling.cases import Scored
from backscore.numerics.sampling.differences import gap_by_chance, score_gap

FEWEST_RECENT = 300
STRETCHES_TRIED = 30
# Checks never end, and a burst of one form letter is no drift. So the gap must be large, and far beyond chance.
GAP_THAT_MATTERS = 0.25
RISK = 1e-4
STANDARD_ERRORS = 3.0
MISS_THAT_MATTERS = 0.25


def unlike_count(recent: Scored, fitted: Scored) -> int | None:
    """How many of the newest tickets, which come first, have scores unlike the fitted ones."""
    if len(recent) < FEWEST_RECENT:
        return None
    sizes = np.unique(np.geomspace(FEWEST_RECENT, len(recent), STRETCHES_TRIED).round().astype(np.int64))
    gaps = np.array([score_gap(recent[np.arange(size)], fitted) for size in sizes])
    best = int(np.argmax(gaps * np.sqrt(sizes)))
    is_unlike = gaps[best] > max(GAP_THAT_MATTERS, gap_by_chance(sizes[best], len(fitted), RISK))
    return int(sizes[best]) if is_unlike else None


def contradicts(p: Floats, outcomes: Ints, log_odds_error: float) -> bool:
    """Whether there are clearly more or fewer positives than a map with that error in its level expects."""
    miss, variance = abs(outcomes.sum() - p.sum()), p @ (1 - p)
    # The half corrects for continuity, without which one surprise in a rare class would do.
    beyond_chance = miss - 0.5 > STANDARD_ERRORS * np.sqrt(variance + (variance * log_odds_error) ** 2)
    return bool(beyond_chance and miss > MISS_THAT_MATTERS * min(p.sum(), (1 - p).sum()))
