"""The sections [questions.NAME]."""

from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool, model_validator

from backscore.core.questions import TYPES, QuestionType
from backscore.core.settings.values import Count, Cutoff, Duration, Names, Section, Text, distinct


def _options(value: object) -> object:
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return dict.fromkeys(distinct(value), "")
    return value


Spelling = Annotated[str | bool | int, AfterValidator(str)]
Number = Annotated[float, Field(strict=True)]

MOST_PRECISION = 0.999


class RefitSettings(Section):
    every: Duration = timedelta(minutes=15)
    min_new_labels: Count = 100
    cutoff: Cutoff | None = None
    method: Literal["auto", "isotonic", "beta"] = "auto"


class ActSettings(Section):
    """What `scores.decision` aims for."""

    precision: Number | None = None
    threshold: Number | None = None
    cost_fp: Number | None = None
    cost_fn: Number | None = None

    @model_validator(mode="after")
    def _states_one_goal(self) -> Self:
        costs = [cost for cost in (self.cost_fp, self.cost_fn) if cost is not None]
        if (self.precision is not None) + (self.threshold is not None) + bool(costs) != 1 or len(costs) == 1:
            raise ValueError("state one goal: precision = 0.9, or threshold = 0.8, or both cost_fp = 1 and cost_fn = 5")
        if self.precision is not None and not 0 < self.precision <= MOST_PRECISION:
            raise ValueError(f"precision must be above 0 and at most {MOST_PRECISION}; for 90%, write 0.9")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise ValueError("threshold must be from 0 to 1; for 80%, write 0.8")
        if not all(1e-9 <= cost <= 1e12 for cost in costs):
            raise ValueError("cost_fp and cost_fn must be above 0 and at most a trillion; only their ratio matters")
        return self


class QuestionSettings(Section):
    type: Literal["noul", "choice", "score"] = "noul"
    instructions: Text
    options: Annotated[dict[Text, str], BeforeValidator(_options)] = {}
    levels: Names = []
    criteria: dict[Literal["true", "false"], Text] = {}
    label_rule: Text = "unstated"
    fields: Annotated[Names, Field(min_length=1)]
    preprocessing: Literal["plain-text-v1", "email-v1"] = "plain-text-v1"
    max_chars: Count | None = None
    labels: dict[str, list[Spelling]] = {}
    known_at_intake: Names = []
    learn: StrictBool = False
    refit: RefitSettings = RefitSettings()
    act: ActSettings | None = None

    @property
    def kind(self) -> QuestionType:
        return TYPES[self.type]

    @property
    def truths(self) -> list[str]:
        """The values that a label can have."""
        return list(self.kind.truths(self.kind.options(self)))

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        self.kind.check(self)
        if unknown := set(self.labels) - set(self.truths):
            raise ValueError(f"labels names {min(unknown)!r}, which is none of {', '.join(self.truths)}")
        meanings: dict[str, str] = {}
        for truth, spellings in self.labels.items():
            for spelling in spellings:
                if meanings.setdefault(str(spelling).strip().lower(), truth) != truth:
                    raise ValueError(f"labels gives {spelling!r} two meanings")
        return self
