"""Checking which model a server has, and recording why a server or question cannot be used."""

import logging
from dataclasses import dataclass
from datetime import datetime

from backscore.ardana.client import Ardana
from backscore.ardana.faults import Cancelled, Fault, ModelChanged, QuestionFault, SetupFault
from backscore.ardana.identity import Model, Observation, model_changed, observe
from backscore.ardana.slots import Lease
from backscore.core.contracts import Contract
from backscore.core.database import Sql, as_json

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ServerChecks:
    sql: Sql
    lease: Lease
    ardana: Ardana

    def check_identity(self, model: Model, began_at: datetime, last_answer: int) -> bool:
        self._finish_voiding()
        try:
            seen = observe(self.ardana, model.name, self._expected(model))
            pinned = model.observed or Observation.model_validate(
                self.sql.value("checks.pin_model", model=model.key, seen=seen.model_dump_json())
            )
            if differences := seen.differences(pinned):
                raise model_changed(differences)
        except Fault as fault:
            self.report_server(fault, model)
            return False
        except Cancelled:
            return False
        if not pinned.measured:
            self.sql.run("checks.add_measurement", model=model.key, measured=as_json(seen.measured))
        if self.sql.value(
            "checks.record_good",
            lease=self.lease.token,
            began_at=began_at,
            last_answer=last_answer,
            model=model.key,
            seconds_per_byte=seen.seconds_per_byte,
        ):
            log.info("Server %s is up, with the profile %s.", self.ardana.url, seen.profile)
        return True

    def report(self, fault: Fault, contract: Contract, model: Model) -> bool:
        """Returns whether the server is still of use."""
        if not isinstance(fault, QuestionFault):
            self.report_server(fault, model)
            return False
        if self.sql.value("checks.pause_question", lease=self.lease.token, contract=contract.key, why=str(fault)):
            log.error("Question %s is paused: %s", contract.terms.question, fault)
        return True

    def report_server(self, fault: Fault, model: Model) -> None:
        trouble = {ModelChanged: "changed", SetupFault: "set-up"}.get(type(fault), "down")
        if self.sql.value(
            "checks.record_trouble", lease=self.lease.token, trouble=trouble, why=str(fault), model=model.key
        ):
            log.error("Server %s is %s: %s", self.ardana.url, "down" if trouble == "down" else "paused", fault)
        self._finish_voiding()

    def _expected(self, model: Model) -> list[Observation]:
        """The pinned identity, where a glance may confirm it."""
        # A paused server is tried every few seconds, and a glance at noisy scores would pass it sooner or later.
        is_paused = self.sql.value("checks.is_paused", server=self.lease.server_key)
        return [model.observed] if model.observed and model.observed.measured and not is_paused else []

    def _finish_voiding(self) -> None:
        """Each step is a statement of its own, so that other servers' workers get the scoring lock in between."""
        while self.sql.value("checks.void_some", server=self.lease.server_key):
            pass
