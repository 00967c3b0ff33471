"""Auditing stored cases for columns that give the label away."""

from collections.abc import Sequence

import numpy as np

from scheduler.leaks import ColumnAudit, audit_columns
from scheduler.refitting.labelled import Cases, as_array, truth_names
from worker.contracts import Contract
from worker.database import Sql

MOST_LABELLED = 20_000
MOST_CHARACTERS = 2000
NEWEST = 1000
FEWEST_NEWEST = 20  # with fewer, "mostly empty in new tickets" cannot be told


def newest_unlabelled(sql: Sql, contract: Contract) -> list[int]:
    return sql.values(
        """
        select key from (select key from backscore.ticket order by created_at desc limit 50 * %(count)s) t
        where not exists (
            select from backscore.label_event e
            where (e.case_key, e.label_set) = (t.key, %(label_set)s) and e.retracted_at is null offset 0
        )
        limit %(count)s
        """,
        count=NEWEST,
        label_set=contract.label_set,
    )


def audit_stored(
    sql: Sql, contract: Contract, distinct: Cases, newest: list[int], columns: Sequence[str]
) -> tuple[ColumnAudit, ...]:
    """`distinct` are opened cases, one for each group, oldest first. A column is a field or else an attribute."""
    distinct = distinct[-MOST_LABELLED:]

    def read(keys: str) -> dict[str, list[str]]:
        rows = sql.values(
            """
            select array(select coalesce(left(coalesce(r.fields ->> name, t.attributes ->> name), %(characters)s), '')
                         from unnest(%(columns)s::text[]) name)
            from unnest(%(keys)s::bigint[]) with ordinality wanted (key, position)
            left join backscore.ticket t using (key)
            left join backscore.revision r on (r.case_key, r.number) = (t.key, t.first_revision)
            order by position
            """,
            keys=keys,
            columns=list(columns),
            characters=MOST_CHARACTERS,
        )
        return {column: [row[position] for row in rows] for position, column in enumerate(columns)}

    labelled, unlabelled = read(as_array(distinct["key"])), read(as_array(np.array(newest, np.int64)))
    return audit_columns(labelled, truth_names(contract, distinct), unlabelled)


def leaking_fields(sql: Sql, contract: Contract, distinct: Cases) -> tuple[list[str], bool]:
    """The sent fields that leak, and whether that is final. Until it is, each refit audits again."""
    known = sql.value("select leaking_fields from backscore.contract where key = %(key)s", key=contract.key)
    if known is not None:
        return known, True
    newest = newest_unlabelled(sql, contract)
    if not newest:
        return [], False
    audits = audit_stored(sql, contract, distinct, newest, contract.terms.fields)
    leaks = [audit.column for audit in audits if audit.finding == "leak"]
    could_tell = len(newest) >= FEWEST_NEWEST and all(audit.finding != "unknown" for audit in audits)
    return leaks, bool(leaks) or could_tell
