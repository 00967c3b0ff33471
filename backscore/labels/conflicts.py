"""Where labellers disagree, and a sheet on which to settle it."""

from dataclasses import dataclass

import numpy as np

from backscore.cases.text.stored import stored_texts
from backscore.core.contracts import Contract
from backscore.core.database import Sql
from backscore.labels.labelled import Cases, mark_opened
from backscore.labels.sheets import SAID_BEFORE, Destination, write_sheet


@dataclass(frozen=True)
class Agreement:
    """Of the cases that more than one labeller has labelled."""

    agreed: int
    compared: int


@dataclass(frozen=True)
class Conflict:
    """The answers of a locked case are None: nobody may see them before a release."""

    key: int
    revision: int
    case_id: str
    counts_now: str | None
    said: tuple[tuple[str, str | None], ...]  # who, and what

    @property
    def summary(self) -> str:
        return "; ".join(f"{who}: {value or '(locked)'}" for who, value in self.said)


def agreement(sql: Sql, contract: Contract) -> Agreement:
    return Agreement(*sql.row("labels.agreement", label_set=contract.label_set))


def find_conflicts(sql: Sql, contract: Contract, visible: Cases) -> list[Conflict]:
    """Opens those among the `visible` cases, whose answers it gives."""
    rows = sql.rows("labels.conflicts", label_set=contract.label_set)
    shown = visible[np.isin(visible["key"], [row.key for row in rows])]
    mark_opened(sql, contract, shown)
    keys = set(shown["key"].tolist())
    return [
        Conflict(
            row.key,
            row.first_revision,
            row.case_id,
            row.value if row.key in keys else None,
            tuple((each["by"], each["value"] if row.key in keys else None) for each in row.said),
        )
        for row in rows
    ]


def write_conflicts(sql: Sql, contract: Contract, conflicts: list[Conflict], to: Destination) -> int:
    texts = stored_texts(sql, contract.terms, [each.key for each in conflicts], [each.revision for each in conflicts])
    rows = ((each.case_id, each.summary, text) for each, text in zip(conflicts, texts, strict=True))
    return write_sheet(contract, to, [SAID_BEFORE], rows)
