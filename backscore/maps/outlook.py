"""What the labels have bought so far, and what more of them would."""

import math
from dataclasses import dataclass

from backscore.core.contracts import Contract
from backscore.core.database import Sql
from backscore.labels.cutoff import LOCKED_SHARE
from backscore.maps.volumes import read_volumes
from backscore.numerics.sampling.level import Level

# More labels are worth the work if they narrow the interval by this share.
WORTHWHILE = 0.1


@dataclass(frozen=True)
class Outlook:
    """The total of positives among all tickets. For options, the total of wrong picks."""

    subject: str
    labels: int
    estimate: float
    low: float
    high: float
    last_margin: float | None  # before the last round of labels
    more: int
    next_margin: float

    @property
    def margin(self) -> float:
        return (self.high - self.low) / 2

    @property
    def worthwhile(self) -> bool:
        return self.next_margin < (1 - WORTHWHILE) * self.margin

    def sentence(self) -> str:
        bought = (
            f" (it was ± {_about(self.last_margin)})" if self.last_margin and self.last_margin > self.margin else ""
        )
        is_lopsided = abs(self.low + self.margin - self.estimate) > self.margin / 3
        between = f", between {_about(self.low, self.margin)} and {_about(self.high, self.margin)}" * is_lopsided
        ahead = f"make that ± {_about(self.next_margin)}" if self.worthwhile else "hardly narrow that"
        return (
            f"On {self.labels:,} labels, {self.subject} is {_about(self.estimate, self.margin)} ± {_about(self.margin)}"
            f"{bought}{between}; {self.more:,} more labels would {ahead}."
        )


def outlook(sql: Sql, contract: Contract, more: int = 150) -> Outlook | None:
    """None before the first fit."""
    name = contract.terms.question
    fits = [(Level(**row.level), row.labels) for row in sql.rows("maps.levels", name=name) if row.level]
    if not fits:
        return None
    (level, labels), tickets = fits[0], int(sql.value("contracts.count_cases"))
    fitted_margin = level.margin_after(0) * tickets
    if contract.terms.options:
        subject, total = (
            "the total of wrong picks",
            [(1 - share) * tickets for share in (level.rate, level.high, level.low)],
        )
    else:
        subject = "the total of yes"
        total = _counted(sql, name) or [share * tickets for share in (level.rate, level.low, level.high)]
    estimate, low, high = total

    def margin_with(margin: float) -> float:
        """What the total's margin would be if the level's were this. Its other sources of doubt stay."""
        now, then = (high - low) / 2, margin * tickets
        return math.sqrt(now**2 - fitted_margin**2 + then**2) if now > fitted_margin else now * then / fitted_margin

    last_margin = margin_with(fits[1][0].margin_after(0)) if fits[1:] else None
    next_margin = margin_with(level.margin_after(more * (1 - LOCKED_SHARE)))
    return Outlook(subject, labels, estimate, low, high, last_margin, more, next_margin)


def _counted(sql: Sql, question: str) -> list[float] | None:
    """The total as `backscore count` gives it, so that nobody is shown two."""
    for total in read_volumes(sql, question, "all"):
        if total.estimate is not None and total.low is not None and total.high is not None:
            return [total.estimate, total.low, total.high]
    return None


def label_findings(sql: Sql, contract: Contract) -> list[str]:
    """What the last refit saw in the labels, and what they have bought, in sentences."""
    ahead = outlook(sql, contract)
    return [*sql.values("refits.bias_messages", name=contract.terms.question), *([ahead.sentence()] if ahead else [])]


def _about(number: float, margin: float | None = None) -> str:
    """Rounded to the second digit of its margin."""
    return f"{round(number, min(0, 1 - math.floor(math.log10(max(margin or number, 1))))):,.0f}"
