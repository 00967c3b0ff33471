"""Auditing stored cases for columns that give the label away."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from backscore.core.contracts import Contract
from backscore.core.database import Sql
from backscore.labels.labelled import Cases, as_array, truth_names
from backscore.numerics.leaks.findings import MOST_CHARACTERS, ColumnAudit, audit_columns, could_leak

MOST_LABELLED = 20_000
NEWEST = 1000


def newest_unlabelled(sql: Sql, contract: Contract) -> list[int]:
    return sql.values("audit.newest_unlabelled", count=NEWEST, label_set=contract.label_set)


def audit_stored(
    sql: Sql, contract: Contract, distinct: Cases, newest: list[int], columns: Sequence[str]
) -> tuple[ColumnAudit, ...]:
    """`distinct` are opened cases, one for each group, oldest first. A column is a field or else an attribute."""
    distinct = distinct[-MOST_LABELLED:]
    labelled = _read(sql, distinct["key"], columns)
    return audit_columns(labelled, truth_names(contract, distinct), _read(sql, newest, columns))


def leaking_fields(sql: Sql, contract: Contract, distinct: Cases) -> list[str]:
    """The sent fields that leak. Every refit looks at the others, since a leak may show only with new tickets."""
    known: list[str] = sql.value("audit.known_leaks", key=contract.key)
    return known + leaking_columns(
        sql, contract, distinct, [each for each in contract.terms.fields if each not in known]
    )


def leaking_columns(sql: Sql, contract: Contract, distinct: Cases, columns: Sequence[str]) -> list[str]:
    """Those of these fields or attributes that the audit holds to be leaks."""
    if not columns:
        return []
    newest = newest_unlabelled(sql, contract)
    emptied = [column for column, values in _read(sql, newest, columns).items() if could_leak(values)]
    audits = audit_stored(sql, contract, distinct, newest, emptied) if emptied else ()
    return [audit.column for audit in audits if audit.finding == "leak"]


def _read(sql: Sql, keys: ArrayLike, columns: Sequence[str]) -> dict[str, list[str]]:
    rows = sql.values(
        "audit.columns", keys=as_array(np.asarray(keys, np.int64)), columns=list(columns), end=MOST_CHARACTERS // 2
    )
    return {column: [row[position] for row in rows] for position, column in enumerate(columns)}
