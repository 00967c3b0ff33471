"""Is a refit due? Whatever might bring one calls the SQL function `want_refit`, and the next check decides."""

from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from backscore.core.contracts import Contract
from backscore.core.database import Sql, as_json
from backscore.core.settings import QuestionSettings, Settings, stored_settings
from backscore.core.wording import counted
from backscore.labels.cutoff import Cutoff, allowed, place_cutoff
from backscore.labels.labelled import NONE, Cases, Mask, load_labelled
from backscore.labels.origins import load_origins

# An erasure took a learner's weights; or cases that were kept from a fine-tuned model count again.
_OWED = ("lessons.is_due", "finetuning.refit_is_due")


@dataclass(frozen=True)
class Readiness:
    """A question's labels against its cutoff and its last refit."""

    contract: Contract
    settings: QuestionSettings
    fit_settings: str  # when these change, every label is new again
    cases: Cases
    cutoff: Cutoff
    drifted_at: datetime | None
    usable: Mask  # labelled before the cutoff, and scored
    unscored: int
    failed: int  # labelled before the cutoff, with a first text that cannot be scored
    withdrawn: int  # since the last completed attempt
    new: int  # new, corrected or withdrawn since then. Toward a refit a drawn label counts twice, as it teaches more
    other_settings: bool  # than at the last completed attempt
    owed: bool  # a refit is needed however few labels are new

    @property
    def visible(self) -> Cases:
        """The cases whose labels are not locked."""
        return np.asarray(self.cases[allowed(self.cases, self.cutoff) | self.cases["opened"]])

    def after_opening(self) -> "Readiness":
        """As an attempt leaves the cases."""
        cases = self.cases.copy()
        cases["opened"] |= self.usable
        return replace(self, cases=cases)

    @property
    def due(self) -> bool:
        return self.owed or self.new >= self.settings.refit.min_new_labels

    @property
    def outdated(self) -> bool:
        """Whether the same labels could now lead to something else."""
        return self.other_settings or self.owed

    @property
    def waits_for(self) -> str | None:
        if self.due:
            return None
        missing = self.settings.refit.min_new_labels - self.new - self.unscored
        if missing > 0:
            return labels_wanted(missing) + f" ({self.failed:,} more have a first text that failed)" * bool(self.failed)
        return f"the scores of {counted(self.unscored, 'labelled case')}"


def labels_wanted(missing: int) -> str:
    return f"{counted(missing, 'more label')} before the cutoff"


def cutoff_for(sql: Sql, settings: Settings, question: str, cases: Cases) -> Cutoff:
    setting = settings.questions[question].refit.cutoff
    zoned = settings.cases.zoned(setting) if isinstance(setting, datetime) else setting
    return place_cutoff(cases, zoned, sql.value("database.now"), sql.value("refits.drifted_at", name=question))


def assess(sql: Sql, contract: Contract) -> Readiness:
    question, everything = contract.terms.question, stored_settings(sql)
    settings = everything.questions[question]
    cases = load_labelled(sql, contract)
    cutoff = cutoff_for(sql, everything, question, cases)
    before = allowed(cases, cutoff)
    usable = before & (cases["score"] != NONE)
    unscored = int((before & ~usable & ~cases["failed"]).sum())
    drifted_at = sql.value("refits.drifted_at", name=question)

    fit_settings = as_json(
        [settings.refit.model_dump(include={"cutoff", "method"}), settings.known_at_intake, contract.label_set]
        + [added for added in (settings.learn and "learn", drifted_at) if added]
    )
    last = sql.first("refits.last_completed", contract=contract.key)
    withdrawn = last.labelled - int((cases["seen"] != NONE).sum()) if last else 0
    other_settings = not last or last.fit_settings != fit_settings
    fresh = usable & (other_settings | (cases["seen"] != cases["truth"]))
    new = int(fresh.sum()) + (0 if other_settings else withdrawn)
    if 0 < new < settings.refit.min_new_labels:
        new += int(load_origins(sql, contract, cases[fresh])["drawn"].sum())
    return Readiness(
        contract=contract,
        settings=settings,
        fit_settings=fit_settings,
        cases=cases,
        cutoff=cutoff,
        drifted_at=drifted_at,
        usable=usable,
        unscored=unscored,
        failed=int((before & ~usable).sum()) - unscored,
        withdrawn=withdrawn,
        new=new,
        other_settings=other_settings,
        owed=bool(last and last.awaits_sample) or any(sql.value(name, contract=contract.key) for name in _OWED),
    )
