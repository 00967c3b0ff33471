"""Asking a server about a batch of texts, and deciding who is to blame when that fails."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from backscore.ardana.answers import Answer
from backscore.ardana.client import Ardana
from backscore.ardana.faults import Cancelled, CaseFault, Fault, QuestionFault, TimedOut, UnclearFault
from backscore.ardana.identity import FIRST_ANSWER_SECONDS, Model, model_changed
from backscore.core.contracts import Contract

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


Store = Callable[[dict[str, Answer], list[Blame], str | None], bool]


class Batch:
    """`store` takes answers by digest, blames and a digest still in flight, and puts every other claim back."""

    def __init__(self, ardana: Ardana, model: Model, timeout: float, store: Store) -> None:
        assert model.observed, "a server is up only once its model is pinned"
        self._ardana, self._timeout, self._store = ardana, timeout, store
        self._model, self._profile = model.name, model.observed.profile
        self._answers: dict[str, Answer] = {}
        self._blames: list[Blame] = []
        self._stop_at = 0.0
        self.asked = 0
        # What ended it early, when that was not the case's doing, and the contract that was being asked.
        self.trouble: tuple[Fault, Contract] | None = None

    def run(self, claims: Sequence[Claim], seconds: float) -> bool:
        """Stops after `seconds`, so that no answer stays unsaved for long. Returns whether the lease held."""
        self._stop_at = time.monotonic() + seconds
        for claim in claims:
            self._ardana.when_slow = partial(self._step_aside, claim)
            try:
                self._ask(claim)
            except Fault as fault:
                self.trouble = fault, claim.contract
            except Cancelled:
                break
            finally:
                self._ardana.when_slow = None
            self.asked += 1
            if self.trouble or time.monotonic() > self._stop_at:
                break
        return self._store(self._answers, self._blames, None)

    def _step_aside(self, slow: Claim) -> None:
        """One long request must not hold back the answers before it, nor the cases after it."""
        self._store(self._answers, self._blames, slow.digest)
        self._answers, self._blames, self._stop_at = {}, [], 0

    def _ask(self, claim: Claim) -> None:
        try:
            answer = self._ardana.ask(self._model, claim.contract.terms, claim.text, self._timeout)
        except CaseFault as fault:
            self._blames.append(Blame(claim.digest, "case", str(fault)))
        except (UnclearFault, QuestionFault) as fault:
            self._probe(claim, fault)
        else:
            if answer.profile != self._profile:
                raise model_changed([f"profile is {answer.profile!r}, was {self._profile!r}"])
            self._answers[claim.digest] = answer

    def _probe(self, claim: Claim, fault: Fault) -> None:
        """Asks the same question about a tiny text. If that works the case was at fault; if not, this raises."""
        # After a time-out the probe waits in line behind that very text.
        timeout = max(self._timeout, FIRST_ANSWER_SECONDS) if isinstance(fault, TimedOut) else self._timeout
        try:
            self._ardana.ask(self._model, claim.contract.terms, PROBE_TEXT, timeout, private=False)
        except CaseFault:
            raise QuestionFault("The question alone is too long for the model. Shorten it in the settings.") from None
        except Fault:
            if isinstance(fault, UnclearFault):
                self._blames.append(Blame(claim.digest, "outage", str(fault)))
            raise
        reason = "The server rejects this text. (HTTP 422)" if isinstance(fault, QuestionFault) else str(fault)
        self._blames.append(Blame(claim.digest, "attempt", reason))
