"""Drawing the cases that teach the most, each with a known chance."""

import numpy as np

from backscore.numerics.calibration.score_counts import Floats, Ints

# The share of a draw that is spread evenly, so that every ticket has a chance however wrong its probability is.
EVEN_SHARE = 0.2
EVEN_SHARE_WITHOUT_A_MAP = 0.5


def appeal(p: Floats, even_share: float) -> Floats:
    """Each ticket's chance of being drawn, relative to the mean. `p` is NaN for a ticket that has no score yet.

    A total's error is least when chances follow the label's standard deviation (Neyman's allocation).
    """
    deviation = np.sqrt(p * (1 - p))
    known = ~np.isnan(p)
    if not deviation[known].any():
        return np.ones(len(p))
    return np.asarray(np.where(known, even_share + (1 - even_share) * deviation / deviation[known].mean(), 1.0))


def label_worth(p: Floats) -> float:
    """How many evenly drawn labels one label drawn by its appeal is worth for a total, if `p` is right."""
    variances = np.nan_to_num(p * (1 - p))
    return float(variances.sum() / np.sum(variances / appeal(p, EVEN_SHARE))) if variances.any() else 1.0


def draw_cases(
    appeals: Floats, order_by: Floats, groups: Ints, count: int, rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """Up to `count` cases, no two of one group, in random order; and the chance that each had.

    Groups are taken at even steps along `order_by`, so that no range of it is missed by bad luck.
    """
    shuffled = rng.permutation(len(groups))
    _, first, group, sizes = np.unique(groups[shuffled], return_index=True, return_inverse=True, return_counts=True)
    members = shuffled[first]
    chances = _capped(np.bincount(group, appeals[shuffled]).astype(np.float64), count)
    order = np.lexsort((first, order_by[members]))
    steps = np.floor(np.append(0, np.cumsum(chances[order])) + rng.uniform(1e-6, 1 - 1e-6))
    taken = rng.permutation(order[np.diff(steps) > 0])
    return members[taken], chances[taken] / sizes[taken]


def _capped(appeals: Floats, count: int) -> Floats:
    """Chances in proportion to the appeals, adding up to `count`, none above 1."""
    if count >= len(appeals):
        return np.ones(len(appeals))
    certain = np.zeros(len(appeals), np.bool_)
    while True:
        chances = np.where(certain, 1.0, appeals * (count - certain.sum()) / appeals[~certain].sum())
        if chances.max() <= 1:
            return np.asarray(chances)
        certain |= chances > 1
