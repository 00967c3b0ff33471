"""A model's identity: what the server shows of it, and how it scores the canaries."""

import math
from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from backscore.ardana.answers import Answer
from backscore.ardana.canaries import CANARY_TERMS, CANARY_TEXTS, Reading, read_canaries
from backscore.ardana.client import Ardana
from backscore.ardana.faults import ModelChanged
from backscore.ardana.names import Listed, answering_model, same_source, usual_name
from backscore.ardana.registry import Weights, read_weights
from backscore.ardana.timeouts import FIRST_ANSWER_SECONDS, request_size
from backscore.core.database import Sql
from backscore.core.rounding import STEPS

_SHOWN_PARTS = ("profile", "synthetic", "listing", "temperatures", "gguf_repo", "gguf_revision", "gguf_file")
_ROUNDING = 0.001


class Observation(BaseModel):
    """None is a part that could not be observed."""

    model_config = ConfigDict(frozen=True)

    profile: str
    synthetic: bool
    canaries: list[float]
    measured: Reading | None = None  # the canaries again, with their noise. Backscore 0.1 did not record it.
    listing: str | None = None
    temperatures: dict[str, float] | None = None
    gguf_repo: str | None = None
    gguf_revision: str | None = None
    gguf_file: str | None = None
    # The server's speed, which is no part of the identity and is not pinned with it.
    seconds_per_byte: float = Field(default=0, exclude=True)

    @property
    def reading(self) -> Reading:
        return self.measured or Reading(self.canaries)

    def differences(self, pinned: "Observation") -> list[str]:
        """The parts that both know and that disagree."""
        found = [
            f"{part} is {now!r}, was {was!r}"
            for part in _SHOWN_PARTS
            if (now := getattr(self, part)) is not None and (was := getattr(pinned, part)) is not None
            if not (same_source(now, was) if part == "listing" else now == was)
        ]
        if self.reading.differs_from(pinned.reading):
            found.append("its scores for the canary texts differ")
        return found


class Model(BaseModel):
    model_config = ConfigDict(frozen=True)

    key: int
    name: str
    declared: dict[str, str]
    observed: Observation | None

    def is_named(self, name: str) -> bool:
        return usual_name(name) == usual_name(self.name)

    def gave(self, seen: Observation, name: str) -> bool:
        """Whether it is this model that was seen under that name."""
        if not self.observed or seen.differences(self.observed):
            return False
        # A fine-tuned model can score the canaries much as its base does, so another name needs more proof.
        both_listed = bool(seen.listing and self.observed.listing)
        scores_repeat = math.dist(seen.canaries, self.observed.canaries) <= _ROUNDING
        return self.is_named(name) or both_listed or scores_repeat


def load_model(sql: Sql, key: int) -> Model:
    return Model.model_validate(sql.row("models.find", key=key), from_attributes=True)


def known_models(sql: Sql) -> list[Model]:
    """The present one first, then the newest."""
    return [Model.model_validate(row, from_attributes=True) for row in sql.rows("models.all")]


def model_changed(differences: Sequence[str]) -> ModelChanged:
    return ModelChanged(
        f"The model changed: {'; '.join(differences)}. "
        "Put the old one back, or run `backscore apply --yes` to adopt the new one and score everything again."
    )


def observe(
    ardana: Ardana, name: str, expected: Sequence[Observation] = (), timeout: float = FIRST_ANSWER_SECONDS
) -> Observation:
    """A glance is enough to confirm what is `expected`. Anything else is measured in full, fit to be pinned."""
    glance = _observe(ardana, name, [each.reading for each in expected], timeout)
    if glance.reading.is_complete or not all(glance.differences(each) for each in expected):
        return glance
    return _observe(ardana, name, [], timeout)


def _observe(ardana: Ardana, name: str, expected: Sequence[Reading], timeout: float) -> Observation:
    answers: list[tuple[str, Answer]] = []

    def ask_round() -> list[float]:
        answers.extend((text, ardana.ask(name, CANARY_TERMS, text, timeout, private=False)) for text in CANARY_TEXTS)
        return [answer.score / STEPS for _, answer in answers[-len(CANARY_TEXTS) :]]

    # Canaries first: the listing and the temperatures show a model only once it is pulled and loaded.
    reading = read_canaries(ask_round, expected)
    profile, health = answers[-1][1].profile, ardana.look_up("/health")
    listed = answering_model(name, ardana.listing(), profile, _part(health, "x_loaded", list)) or Listed(name)
    temperatures = _part(_part(health, "x_temperature_by_type", dict), listed.name, dict)
    synthetic = health.get("x_synthetic") is True
    weights = Weights() if synthetic else read_weights(ardana.url, listed)
    return Observation(
        profile=profile,
        synthetic=synthetic,
        canaries=reading.scores,
        measured=reading,
        listing=listed.source or None,
        temperatures={kind: value for kind, value in temperatures.items() if isinstance(value, int | float)} or None,
        gguf_repo=weights.repo,
        gguf_revision=weights.revision,
        gguf_file=weights.file,
        # The quickest answer waited least for the model to load and for other callers.
        seconds_per_byte=min(
            answer.latency_ms / 1000 / request_size(CANARY_TERMS, len(text.encode())) for text, answer in answers
        ),
    )


def _part(page: dict[str, Any], key: str, kind: type) -> Any:
    """Other servers speak this protocol without Ardana's extras, or with other shapes under the same keys."""
    value = page.get(key)
    return value if isinstance(value, kind) else kind()
