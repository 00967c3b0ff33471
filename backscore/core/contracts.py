"""Contracts: all that gives a score its meaning."""

import hashlib
from dataclasses import astuple, dataclass, replace
from typing import Self

from backscore.core.database import Sql, as_json
from backscore.core.errors import UserError
from backscore.core.questions import TYPES, QuestionType
from backscore.core.settings import QuestionSettings


@dataclass(frozen=True)
class Terms:
    """The part of a contract that a question's settings decide. The model's identity is the other part."""

    question: str
    type: str
    asked: str  # JSON, byte for byte as sent
    options: tuple[str, ...]
    fields: tuple[str, ...]
    max_chars: int | None
    preprocessing: str
    label_rule: str

    @classmethod
    def of(cls, name: str, settings: QuestionSettings) -> Self:
        asked: dict[str, object] = {"type": settings.type, "instructions": settings.instructions}
        if criteria := settings.kind.criteria(settings):
            asked["criteria"] = criteria
        return cls(
            question=name,
            type=settings.type,
            asked=as_json(asked),
            options=settings.kind.options(settings),
            fields=tuple(settings.fields),
            max_chars=settings.max_chars,
            preprocessing=settings.preprocessing,
            label_rule=settings.label_rule,
        )

    @property
    def kind(self) -> QuestionType:
        return TYPES[self.type]

    @property
    def truths(self) -> tuple[str, ...]:
        """The values that a label can have."""
        return self.kind.truths(self.options)

    def asks_like(self, other: Self) -> bool:
        """Whether both send the very same requests, so that their answers are shared."""
        return replace(self, label_rule=other.label_rule) == other

    @property
    def sha256(self) -> str:
        return hashlib.sha256(as_json(astuple(self)).encode()).hexdigest()


@dataclass(frozen=True)
class Contract:
    key: int
    id: str | None  # None until the model is pinned
    question_key: int
    model_key: int
    label_set: int
    terms: Terms


def load_contract(sql: Sql, key: int) -> Contract:
    row = sql.row("contracts.find", key=key)
    options, fields = tuple(row.options or ()), tuple(row.fields)
    terms = Terms(row.name, row.type, row.asked, options, fields, row.max_chars, row.preprocessing, row.label_rule)
    return Contract(row.key, row.id, row.question_key, row.model_key, row.label_set, terms)


def present_contracts(sql: Sql) -> dict[str, Contract]:
    """By the question's name."""
    questions = sql.rows("contracts.present")
    return {name: load_contract(sql, key) for name, key in questions}


def present_contract(sql: Sql, question: str | None) -> Contract:
    """The question may be left out when there is only one."""
    contracts = present_contracts(sql)
    return contracts[pick_question(question, list(contracts))]


def chosen_contracts(sql: Sql, question: str | None) -> list[Contract]:
    """That question's, or without one every question's."""
    return [present_contract(sql, question)] if question else list(present_contracts(sql).values())


def pick_question(wanted: str | None, names: list[str]) -> str:
    if wanted in names or (wanted is None and len(names) == 1):
        return wanted or names[0]
    problem = "Name a question" if wanted is None else f"There is no question {wanted!r}"
    raise UserError(f"{problem}. The questions are: {', '.join(names)}.")
