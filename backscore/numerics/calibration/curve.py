"""A map from score to probability, as knots."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray


@dataclass(frozen=True)
class Curve:
    """Linear between the knots and constant beyond them."""

    x: tuple[float, ...]
    y: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.x) != len(self.y):
            raise ValueError(f"The knots have {len(self.x)} x values but {len(self.y)} y values.")
        if len(self.x) == 0:
            raise ValueError("A map needs at least one knot.")
        for name, values in (("x", self.x), ("y", self.y)):
            # Knots may come from a JSON file, where true would pass for 1. NaN fails the comparison.
            if bad := [value for value in values if type(value) not in (int, float) or not 0 <= value <= 1]:
                raise ValueError(f"Each knot's {name} must be a number from 0 to 1, not {bad[0]!r}.")
        if np.any(np.diff(self.x) <= 0):
            raise ValueError("The knots' x values must be strictly increasing.")
        if np.any(np.diff(self.y) < 0):
            raise ValueError("The knots' y values must never decrease.")

    def __call__(self, scores: ArrayLike) -> NDArray[np.float64]:
        return np.asarray(np.interp(np.asarray(scores, dtype=np.float64), self.x, self.y))
