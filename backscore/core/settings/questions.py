"""The sections [questions.NAME]."""

from datetime import timedelta
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from backscore.core.questions import TYPES, QuestionType
from backscore.core.settings.values import Count, Cutoff, Duration, Names, Section, Text, distinct


def _options(value: object) -> object:
    if isinstance(value, list) and all(isinstance(name, str) for name in value):
        return dict.fromkeys(distinct(value), "")
    return value


Spelling = Annotated[str | bool | int, AfterValidator(str)]


class RefitSettings(Section):
    every: Duration = timedelta(minutes=15)
    min_new_labels: Count = 100
    cutoff: Cutoff | None = None
    method: Literal["auto", "isotonic", "beta"] = "auto"


class ActSettings(Section):
    precision: float | None = None
    threshold: float | None = None
    cost_fp: float | None = None
    cost_fn: float | None = None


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
    learn: bool = False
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
