"""The types of question. Each knows its request, its answer and its labels, so that nothing else branches on type."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from backscore.core.rounding import STEPS

if TYPE_CHECKING:
    from backscore.core.settings.questions import QuestionSettings

Spellings = dict[str, list[str]]  # for each value of a label, the ways to write it


class NoProbability(Exception):
    """An answer holds something else where a number from 0 to 1 belongs."""


class Scored(NamedTuple):
    """An answer in ten-thousandths."""

    score: int  # the probability of yes, or of the picked option
    choice: int | None = None  # the picked option's position, from 1
    probabilities: list[int] | None = None


class QuestionType(ABC):
    own_setting: str  # the setting that only this type has
    ordered = False  # whether its options are levels

    def check(self, settings: "QuestionSettings") -> None:
        """Raises ValueError when the settings do not make a question of this type."""
        for name, other in TYPES.items():
            if other is not self and getattr(settings, other.own_setting):
                raise ValueError(f'{other.own_setting} belong to a question with type = "{name}"')

    @abstractmethod
    def options(self, settings: "QuestionSettings") -> tuple[str, ...]:
        """What the model picks from. Empty for yes or no."""

    @abstractmethod
    def criteria(self, settings: "QuestionSettings") -> object:
        """The request's `criteria`. It is left out when empty."""

    @abstractmethod
    def read(self, answer: dict[str, Any], options: Sequence[str]) -> Scored:
        """Raises KeyError, TypeError or ValueError when the answer has another shape."""

    def truths(self, options: tuple[str, ...]) -> tuple[str, ...]:
        """The values that a label can have."""
        return options

    def usual_spellings(self, options: Sequence[str], listed: Spellings) -> list[Spellings]:
        """Those that hold beside the ones `listed` in the settings."""
        return [{option: [option] for option in options}]

    def as_example(self, truth: str, options: Sequence[str]) -> object:
        """A label as `ardana finetune` takes it."""
        return truth


class YesOrNo(QuestionType):
    own_setting = "criteria"

    def options(self, settings: "QuestionSettings") -> tuple[str, ...]:
        return ()

    def criteria(self, settings: "QuestionSettings") -> object:
        return dict(sorted(settings.criteria.items(), reverse=True))

    def read(self, answer: dict[str, Any], options: Sequence[str]) -> Scored:
        return Scored(_in_steps(answer["noul"]))

    def truths(self, options: tuple[str, ...]) -> tuple[str, ...]:
        return "yes", "no"

    def usual_spellings(self, options: Sequence[str], listed: Spellings) -> list[Spellings]:
        words = {"yes": ["yes", "y", "true", "t"], "no": ["no", "n", "false", "f"]}
        # In a column of numeric codes, 1 is only another code.
        has_codes = any(spelling.isdigit() for spellings in listed.values() for spelling in spellings)
        return [words] if has_codes else [words, {"yes": ["1", "1.0"], "no": ["0", "0.0"]}]

    def as_example(self, truth: str, options: Sequence[str]) -> object:
        return truth == "yes"


class OneOfSeveral(QuestionType):
    own_setting = "options"

    def check(self, settings: "QuestionSettings") -> None:
        if not 2 <= len(settings.options) <= 255:
            raise ValueError(
                'a choice question needs 2 to 255 options, such as options = { billing = "Payments", ... }'
            )
        super().check(settings)

    def options(self, settings: "QuestionSettings") -> tuple[str, ...]:
        return tuple(settings.options)

    def criteria(self, settings: "QuestionSettings") -> object:
        return {option: description or None for option, description in settings.options.items()}

    def read(self, answer: dict[str, Any], options: Sequence[str]) -> Scored:
        picked = options.index(answer["choice"])
        probabilities = [_in_steps(answer["probabilities"][option]) for option in options]
        return Scored(probabilities[picked], picked + 1, probabilities)


class OrderedLevels(QuestionType):
    """A choice whose options have an order. Ardana picks none, so the likeliest level counts as its pick."""

    own_setting = "levels"
    ordered = True

    def check(self, settings: "QuestionSettings") -> None:
        if not 2 <= len(settings.levels) <= 10:
            raise ValueError(
                'a score question needs 2 to 10 levels, lowest first, such as levels = ["can wait", "today"]'
            )
        super().check(settings)

    def options(self, settings: "QuestionSettings") -> tuple[str, ...]:
        return tuple(settings.levels)

    def criteria(self, settings: "QuestionSettings") -> object:
        return settings.levels

    def read(self, answer: dict[str, Any], options: Sequence[str]) -> Scored:
        probabilities = [_in_steps(answer["probabilities"][str(level)]) for level in range(len(options))]
        return Scored(max(probabilities), probabilities.index(max(probabilities)) + 1, probabilities)

    def as_example(self, truth: str, options: Sequence[str]) -> object:
        return options.index(truth)


TYPES: dict[str, QuestionType] = {"noul": YesOrNo(), "choice": OneOfSeveral(), "score": OrderedLevels()}


def _in_steps(probability: Any) -> int:
    if type(probability) not in (int, float) or not 0 <= probability <= 1:
        raise NoProbability
    return round(float(probability) * STEPS)
