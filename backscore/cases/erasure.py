"""`forget`: erasing cases, or their earlier text."""

from collections import Counter
from functools import partial

from backscore.core.database import Database, Sql
from backscore.core.errors import UserError
from backscore.core.waiting import with_short_waits

CASES_AT_ONCE = 200  # scoring waits for each such transaction
PATIENCE_SECONDS = 60.0


def forget_cases(database: Database, ids: list[str], *, earlier_revisions: bool) -> Counter[str]:
    """Returns what was removed. A mistyped id is refused, or it would be banned while the ticket stayed."""
    with database.connect() as sql:
        cases = sql.rows("erasure.look_up", ids=ids)
    if unknown := [case.case_id for case in cases if not (case.is_stored or case.is_erased)]:
        raise UserError(f"There is no case {unknown[0]!r}, so nothing was erased. Check the id, letter case included.")
    ids = [case.case_id for case in cases if case.is_stored or not earlier_revisions]
    erase, size = (_erase_earlier_revisions, 1) if earlier_revisions else (_erase, CASES_AT_ONCE)
    removed = Counter(revisions=0)
    for done in range(0, len(ids), size):
        undone = f"Only {done:,} of the {len(ids):,} cases were erased" if done else "Nothing was erased"
        removed.update(with_short_waits(database, partial(erase, ids[done : done + size]), PATIENCE_SECONDS, undone))
    return removed


def _erase(ids: list[str], sql: Sql) -> Counter[str]:
    return Counter(sql.value("erasure.forget", ids=ids))


def _erase_earlier_revisions(ids: list[str], sql: Sql) -> Counter[str]:
    [case_id] = ids
    return Counter(sql.value("erasure.forget_earlier_revisions", id=case_id))
