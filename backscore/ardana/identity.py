"""A model's identity: what the server shows of it, and how it scores a few fixed texts."""

from collections.abc import Sequence
from typing import Any

from pydantic import BaseModel, ConfigDict

from backscore.ardana.answers import printable
from backscore.ardana.client import Ardana
from backscore.ardana.faults import ModelChanged
from backscore.ardana.registry import find_listed, read_weights
from backscore.core.contracts import Terms
from backscore.core.database import Sql
from backscore.core.rounding import STEPS
from backscore.core.settings import QuestionSettings

# Pinned identities hold the scores of exactly these texts, so neither they nor their question may ever change. They
# are meant to be toss-ups: near one half, other weights move a score the most.
CANARY_TERMS = Terms.of(
    "canary", QuestionSettings(instructions="Does the writer want someone to take action?", fields=["text"])
)
CANARY_TEXTS = (
    "The parcel came a day late, which was not ideal.",
    "I suppose the new layout will grow on me, though the old one had a print button.",
    "Two charges appeared this month. One of them may be mine.",
    "Die Lampe flackert manchmal, aber meistens geht sie.",
)

# Room for the arithmetic of another CPU or GPU.
LARGEST_DRIFT = 0.03
MEAN_DRIFT = 0.015

FIRST_ANSWER_SECONDS = 900  # it may have to download the model


class Observation(BaseModel):
    """None is a part that could not be observed."""

    model_config = ConfigDict(frozen=True)

    profile: str
    synthetic: bool
    canaries: list[float]
    listing: str | None = None
    temperatures: dict[str, float] | None = None
    gguf_repo: str | None = None
    gguf_revision: str | None = None
    gguf_file: str | None = None

    def differences(self, pinned: "Observation") -> list[str]:
        """The parts that both know and that disagree."""
        found = [
            f"{part} is {now!r}, was {was!r}"
            for part, now in self
            if part != "canaries" and now is not None and (was := getattr(pinned, part)) is not None and now != was
        ]
        if not same_canaries(self.canaries, pinned.canaries):
            found.append("its scores for the canary texts differ")
        return found


class Model(BaseModel):
    model_config = ConfigDict(frozen=True)

    key: int
    name: str
    declared: dict[str, str]
    observed: Observation | None


def load_model(sql: Sql, key: int) -> Model:
    row = sql.row("models.find", key=key)
    return Model.model_validate(row, from_attributes=True)


def same_canaries(these: Sequence[float], those: Sequence[float]) -> bool:
    if len(these) != len(those):
        return False
    drifts = [abs(this - that) for this, that in zip(these, those, strict=True)]
    return max(drifts) <= LARGEST_DRIFT and sum(drifts) / len(drifts) <= MEAN_DRIFT


def model_changed(differences: Sequence[str]) -> ModelChanged:
    return ModelChanged(
        f"The model changed: {'; '.join(differences)}. "
        "Put the old one back, or run `backscore apply --yes` to adopt the new one and score everything again."
    )


def observe(ardana: Ardana, model: str, timeout: float = FIRST_ANSWER_SECONDS) -> Observation:
    # Canaries first: the listing and the temperatures show a model only once it is pulled and loaded.
    answers = [ardana.ask(model, CANARY_TERMS, text, timeout, private=False) for text in CANARY_TEXTS]
    health = ardana.look_up("/health")
    entries = [entry for entry in _part(ardana.look_up("/v1/models"), "models", list) if isinstance(entry, dict)]
    listed = find_listed(model, entries, _part(health, "x_loaded", list))
    temperatures = _part(_part(health, "x_temperature_by_type", dict), listed.get("name", model), dict)
    synthetic = health.get("x_synthetic") is True
    return Observation(
        profile=answers[-1].profile,
        synthetic=synthetic,
        canaries=[answer.score / STEPS for answer in answers],
        listing=printable(_part(listed, "description", str)) or None,
        temperatures={kind: value for kind, value in temperatures.items() if isinstance(value, int | float)} or None,
        **(read_weights(ardana.url, listed) if listed and not synthetic else {}),
    )


def _part(page: dict[str, Any], key: str, kind: type) -> Any:
    """Other servers speak this protocol without Ardana's extras, or with other shapes under the same keys."""
    value = page.get(key)
    return value if isinstance(value, kind) else kind()
