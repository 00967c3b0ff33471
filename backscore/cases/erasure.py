"""`forget`: erasing cases in one transaction."""

from collections import Counter

from backscore.core.database import Database
from backscore.core.errors import UserError


def forget_cases(database: Database, ids: list[str], *, earlier_revisions: bool) -> Counter[str]:
    """Returns what was removed. A mistyped id is refused, or it would be banned while the ticket stayed."""
    with database.transaction() as sql:
        # Every case's writers are waited for now, before the first erasure holds up scoring.
        stored = sql.values("erasure.lock_cases", ids=ids)
        forgotten = sql.values("erasure.already_forgotten", ids=ids)
        if unknown := set(ids) - {*stored, *forgotten}:
            raise UserError(
                f"There is no case {min(unknown)!r}, so nothing was erased. Check the id, letter case included."
            )
        if not earlier_revisions:
            return Counter(sql.value("erasure.forget", ids=ids))
        removed = Counter(revisions=0)
        for each in stored:
            removed.update(sql.value("erasure.forget_earlier_revisions", id=each))
        return removed
