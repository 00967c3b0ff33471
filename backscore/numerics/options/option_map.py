"""The option map: one slope for all options and one offset for each, on the logarithms of the raw probabilities."""

from dataclasses import dataclass

import numpy as np

from backscore.numerics.calibration.score_counts import HALF_STEP, Floats

# These bounds keep exp() finite and above 0, here and in the views.
MOST_SLOPE = 10
MOST_OFFSET = 50


@dataclass(frozen=True)
class OptionMap:
    """Each option's probability is in proportion to exp(slope * ln(raw + HALF_STEP) + its offset)."""

    slope: float
    offsets: tuple[float, ...]

    def __post_init__(self) -> None:
        if not 0 <= self.slope <= MOST_SLOPE:
            raise ValueError(f"The slope must be from 0 to {MOST_SLOPE}.")
        if not all(abs(offset) <= MOST_OFFSET for offset in self.offsets):
            raise ValueError(f"Each offset must be from -{MOST_OFFSET} to {MOST_OFFSET}.")

    def __call__(self, raw: Floats) -> Floats:
        """`raw` has a row for each case and a column for each option, and so has the result."""
        weights = np.exp(self.slope * np.log(raw + HALF_STEP) + self.offsets)
        return np.asarray(weights / weights.sum(axis=1, keepdims=True))
