"""The settings, as `backscore.toml` gives them and as the database keeps them."""

from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from backscore.core.database import Sql
from backscore.core.names import name_key
from backscore.core.settings.ardana import ArdanaSettings
from backscore.core.settings.cases import CaseSettings
from backscore.core.settings.notify import NotifySettings
from backscore.core.settings.questions import QuestionSettings
from backscore.core.settings.source import SourceSettings
from backscore.core.settings.values import Section

__all__ = ["ArdanaSettings", "QuestionSettings", "Section", "Settings", "SourceSettings", "stored_settings"]


class Settings(Section):
    ardana: ArdanaSettings = ArdanaSettings()
    cases: CaseSettings = CaseSettings()
    source: SourceSettings | None = None
    notify: NotifySettings | None = None
    questions: Annotated[
        dict[Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$")], QuestionSettings],
        Field(min_length=1),
    ]

    @property
    def fields(self) -> list[str]:
        """Every field that some question names."""
        return list(dict.fromkeys(field for question in self.questions.values() for field in question.fields))

    @model_validator(mode="after")
    def _known_at_intake_is_stored(self) -> Self:
        for name, question in self.questions.items():
            if unknown := set(question.known_at_intake) - {*question.fields, *self.cases.attributes}:
                raise ValueError(
                    f"questions.{name}: known_at_intake names {min(unknown)!r}, which is not in fields or attributes"
                )
        return self

    @model_validator(mode="after")
    def _source_labels_fit(self) -> Self:
        for name, column in self.source.labels.items() if self.source else ():
            if name not in self.questions:
                raise ValueError(f"source.labels names {name!r}, which is not a question")
            if name_key(column) in map(name_key, self.questions[name].fields):
                raise ValueError(f"{column!r} is both a field and the label of {name}; take it out of fields")
            if name_key(column) in map(name_key, self.cases.attributes):
                raise ValueError(
                    f"{column!r} is the label of {name}, which dashboards may not see; take it out of attributes"
                )
        return self


def stored_settings(sql: Sql) -> Settings:
    return Settings.model_validate_json(sql.value("database.settings"))
