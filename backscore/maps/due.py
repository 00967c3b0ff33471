"""Where a question stands: its cutoff, and whether enough is new for a refit."""

from dataclasses import dataclass
from datetime import datetime

from backscore.core.contracts import Contract
from backscore.core.database import Sql, as_json
from backscore.core.settings import QuestionSettings, Settings, stored_settings
from backscore.labels.cutoff import Cutoff, allowed, place_cutoff
from backscore.labels.labelled import NONE, Cases, Mask, load_labelled


@dataclass(frozen=True)
class Standing:
    contract: Contract
    settings: QuestionSettings
    basis: str  # under another basis, every label is new again
    cases: Cases
    cutoff: Cutoff
    usable: Mask  # labelled before the cutoff, and scored
    unscored: int
    failed: int  # labelled before the cutoff, with a first text that cannot be scored
    withdrawn: int  # since the last completed attempt
    new: int  # new, corrected or withdrawn since then

    @property
    def due(self) -> bool:
        return self.new >= self.settings.refit.min_new_labels

    @property
    def waits_for(self) -> str | None:
        missing = self.settings.refit.min_new_labels - self.new - self.unscored
        if missing > 0:
            return labels_wanted(missing) + f" ({self.failed:,} more have a first text that failed)" * bool(self.failed)
        return None if self.due else f"the scores of {self.unscored:,} labelled case{'s' * (self.unscored != 1)}"


def labels_wanted(missing: int) -> str:
    return f"{missing:,} more label{'s' * (missing != 1)} before the cutoff"


def cutoff_for(sql: Sql, settings: Settings, question: str, cases: Cases) -> Cutoff:
    setting = settings.questions[question].refit.cutoff
    zoned = settings.cases.zoned(setting) if isinstance(setting, datetime) else setting
    return place_cutoff(cases, zoned, sql.value("database.now"))


def assess(sql: Sql, contract: Contract) -> Standing:
    everything = stored_settings(sql)
    settings = everything.questions[contract.terms.question]
    cases = load_labelled(sql, contract)
    cutoff = cutoff_for(sql, everything, contract.terms.question, cases)
    before = allowed(cases, cutoff)
    usable = before & (cases["score"] != NONE)
    basis = as_json(
        [settings.refit.model_dump(include={"cutoff", "method"}), settings.known_at_intake, contract.label_set]
    )
    last = sql.first("refits.last_completed", contract=contract.key)
    withdrawn = last.labelled - int((cases["seen"] != NONE).sum()) if last else 0
    new = int(usable.sum())
    if last and last.basis == basis:
        new = int((usable & (cases["seen"] != cases["truth"])).sum()) + withdrawn
    unscored = int((before & ~usable & ~cases["failed"]).sum())
    failed = int((before & ~usable).sum()) - unscored
    return Standing(contract, settings, basis, cases, cutoff, usable, unscored, failed, withdrawn, new)
