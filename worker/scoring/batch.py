"""Asking a server about a batch of texts, and deciding who is to blame when that fails."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from worker.ardana.answers import Answer
from worker.ardana.client import Ardana
from worker.ardana.faults import Cancelled, CaseFault, Fault, QuestionFault, UnclearFault
from worker.ardana.identity import Model, model_changed
from worker.contracts import Contract

PROBE_TEXT = "Hello."


@dataclass(frozen=True, slots=True)
class Claim:
    digest: str
    contract: Contract
    text: str


@dataclass(frozen=True, slots=True)
class Blame:
    digest: str
    blame: Literal["case", "attempt", "outage"]
    reason: str


@dataclass
class Outcomes:
    answers: dict[str, Answer] = field(default_factory=dict)  # by digest
    blames: list[Blame] = field(default_factory=list)
    # What ended the batch early, when it was not the case's doing, and the contract that was being asked.
    trouble: tuple[Fault, Contract] | None = None


def ask_batch(ardana: Ardana, model: Model, claims: Sequence[Claim], timeout: float, seconds: float) -> Outcomes:
    """Stops after `seconds`, so that no answer stays unsaved for long. Claims that were not reached have no outcome."""
    assert model.observed, "a server is up only once its model is pinned"
    outcomes = Outcomes()
    stop_at = time.monotonic() + seconds
    for claim in claims:
        try:
            try:
                answer = ardana.ask(model.name, claim.contract.terms, claim.text, timeout)
                if answer.profile != model.observed.profile:
                    raise model_changed([f"profile is {answer.profile!r}, was {model.observed.profile!r}"])
                outcomes.answers[claim.digest] = answer
            except CaseFault as fault:
                outcomes.blames.append(Blame(claim.digest, "case", str(fault)))
            except (UnclearFault, QuestionFault) as fault:
                _probe(ardana, model, claim, fault, timeout, outcomes)
        except Fault as fault:
            outcomes.trouble = fault, claim.contract
        except Cancelled:
            break
        if outcomes.trouble or time.monotonic() > stop_at:
            break
    return outcomes


def _probe(ardana: Ardana, model: Model, claim: Claim, fault: Fault, timeout: float, outcomes: Outcomes) -> None:
    """Asks the same question about a tiny text. If that works the case was at fault; if not, this raises."""
    try:
        ardana.ask(model.name, claim.contract.terms, PROBE_TEXT, timeout, private=False)
    except CaseFault:
        raise QuestionFault("The question alone is too long for the model. Shorten it in the settings.") from None
    except Fault:
        if isinstance(fault, UnclearFault):
            outcomes.blames.append(Blame(claim.digest, "outage", str(fault)))
        raise
    reason = "The server rejects this text. (HTTP 422)" if isinstance(fault, QuestionFault) else str(fault)
    outcomes.blames.append(Blame(claim.digest, "attempt", reason))
