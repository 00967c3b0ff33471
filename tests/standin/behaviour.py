"""What can be changed about a running stand-in."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from backscore.core.errors import UserError
from backscore.demo.protocol import PROFILE

STATUS_FAULTS = ("400", "401", "403", "404", "413", "422", "500", "503")
FAULTS = (*STATUS_FAULTS, "html", "cut", "drop", "nan", "boolean", "range", "wrong_type", "hang", "huge", "redirect")
# What the model card gives for 8 CPU threads.
ARDANA_TOKENS_PER_SECOND = 390


@dataclass(frozen=True)
class Behaviour:
    row_ms: float = 0
    # Each row also takes as long as its tokens need at this pace. Zero is no time at all.
    tokens_per_second: float = 0
    # The next answer takes this much longer, as when the model has to be loaded.
    load_seconds: float = 0
    # What a change of model takes. One model is loaded at a time.
    swap_seconds: float = 0
    # Without its library, Ardana knows only the canonical names of pulled models.
    offline: bool = False
    # Describes a model as REPO:QUANT, as Ardana once did, rather than as REPO:FILE.gguf.
    lists_quants: bool = False
    # Any other value gives other scores behind the same name and profile.
    weights: str = ""
    # Each score moves at random by up to this much.
    jitter: float = 0
    profile: str = PROFILE
    temperature: float = 1.0
    # Drops the x_ fields that other servers of this protocol lack, apart from x_synthetic.
    plain: bool = False
    # Strikes every scoring request.
    fault: str | None = None
    # Faults by a substring of the state or of a question's instructions.
    poison: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for name in ("row_ms", "tokens_per_second", "load_seconds", "swap_seconds", "jitter", "temperature"):
            value = getattr(self, name)
            if type(value) not in (int, float) or not value >= 0 or (name == "temperature" and value == 0):
                raise UserError(f"The stand-in's {name} cannot be {value!r}. Give a positive number.")
        for name, kind in (("weights", str), ("profile", str), ("poison", Mapping)):
            if not isinstance(getattr(self, name), kind):
                raise UserError(f"The stand-in's {name} cannot be {getattr(self, name)!r}. Give a {kind.__name__}.")
        for fault in (self.fault, *self.poison.values()):
            if fault is not None and fault not in FAULTS:
                raise UserError(f"The stand-in has no fault {fault!r}. Use one of: {', '.join(map(repr, FAULTS))}.")

    def changed(self, changes: Mapping[str, Any]) -> Self:
        known = [setting.name for setting in fields(self)]
        if unknown := sorted(changes.keys() - known):
            raise UserError(f"The stand-in has no setting {unknown[0]!r}. Use one of: {', '.join(known)}.")
        return replace(self, **changes)
