"""The part of a map's JSON that only a question with options has."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from backscore.numerics.options.option_map import OptionMap


class OptionTerms(BaseModel):
    """Each list follows the order of the question's options."""

    model_config = ConfigDict(frozen=True)

    slope: float
    offsets: Annotated[list[float], Field(min_length=2, max_length=255)]
    # The standard error, in log odds, of each option's share of all tickets.
    level_sd: list[Annotated[float, Field(ge=0, le=1e6)]] | None = None

    @model_validator(mode="after")
    def _is_a_map(self) -> Self:
        self.option_map()
        if self.level_sd is not None and len(self.level_sd) != len(self.offsets):
            raise ValueError("level_sd needs as many numbers as offsets.")
        return self

    def option_map(self) -> OptionMap:
        return OptionMap(self.slope, tuple(self.offsets))


def same_terms(one: OptionTerms | None, other: OptionTerms | None) -> bool:
    """Whether they give the same probabilities, short of rounding."""
    if one is None or other is None:
        return one is other
    pairs = zip((one.slope, *one.offsets), (other.slope, *other.offsets), strict=True)
    return all(abs(first - second) < 1e-3 for first, second in pairs)
