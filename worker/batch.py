"""Asking a server about a batch of texts, and deciding who is to blame when that fails."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from backscore.ardana.answers import Answer
from backscore.ardana.client import Ardana
from backscore.ardana.faults import Cancelled, CaseFault, Fault, QuestionFault, TimedOut, UnclearFault
from backscore.ardana.identity import Model, model_changed
from backscore.ardana.timeouts import FIRST_ANSWER_SECONDS, Patience
from backscore.core.contracts import Contract

PROBE_TEXT = "Hello."
# A probe that takes this much longer than it should has waited in line.
PROBE_SLACK_SECONDS = 0.5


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

    def __init__(self, ardana: Ardana, model: Model, patience: Patience, store: Store) -> None:
        assert model.observed, "a server is up only once its model is pinned"
        self._ardana, self._patience, self._store = ardana, patience, store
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
            try:
                self._ask(claim, self._patience.timeouts.for_text(claim.contract.terms, claim.text))
            except Fault as fault:
                self.trouble = fault, claim.contract
            except Cancelled:
                break
            self.asked += 1
            if self.trouble or time.monotonic() > self._stop_at:
                break
        return self._store(self._answers, self._blames, None)

    def _step_aside(self, slow: Claim) -> float:
        """One long request must not hold back the answers before it, nor the cases after it.

        Returns how long it may have to wait behind others.
        """
        self._store(self._answers, self._blames, slow.digest)
        self._answers, self._blames, self._stop_at = {}, [], 0
        return self._patience.for_others(slow.contract.terms)

    def _ask(self, claim: Claim, timeout: float, *, decoded_before: bool = False) -> None:
        began, when_slow = time.monotonic(), partial(self._step_aside, claim)
        try:
            answer = self._ardana.ask(self._model, claim.contract.terms, claim.text, timeout, when_slow=when_slow)
        except CaseFault as fault:
            self._blames.append(Blame(claim.digest, "case", str(fault)))
        except (UnclearFault, QuestionFault) as fault:
            was_only_slow = self._probe(claim, fault) and isinstance(fault, TimedOut)
            if not was_only_slow:
                reason = "The server rejects this text. (HTTP 422)" if isinstance(fault, QuestionFault) else str(fault)
                self._blames.append(Blame(claim.digest, "attempt", reason))
            elif decoded_before:
                self._blames.append(Blame(claim.digest, "case", str(fault)))
            elif self._patience.is_still_wanted(claim.digest):
                # Now it is known how long this text takes. Another attempt with the old time-out would fail alike.
                self._ask(claim, 2 * (time.monotonic() - began), decoded_before=True)
        else:
            if answer.profile != self._profile:
                raise model_changed([f"profile is {answer.profile!r}, was {self._profile!r}"])
            self._answers[claim.digest] = answer

    def _probe(self, claim: Claim, fault: Fault) -> bool:
        """Asks the same question about a tiny text. If that works the case was at fault; if not, this raises.

        Returns whether the probe had to wait in line. After a time-out, it waits behind that very text.
        """
        terms, timeouts, when_slow = claim.contract.terms, self._patience.timeouts, partial(self._step_aside, claim)
        timeout = timeouts.for_text(terms, PROBE_TEXT) + FIRST_ANSWER_SECONDS * isinstance(fault, TimedOut)
        try:
            answer = self._ardana.ask(self._model, terms, PROBE_TEXT, timeout, private=False, when_slow=when_slow)
        except CaseFault:
            raise QuestionFault("The question alone is too long for the model. Shorten it in the settings.") from None
        except Fault:
            if isinstance(fault, UnclearFault):
                self._blames.append(Blame(claim.digest, "outage", str(fault)))
            raise
        return answer.latency_ms / 1000 > timeouts.decoding(terms, len(PROBE_TEXT)) + PROBE_SLACK_SECONDS
