"""`forget`: erasing cases in one transaction."""

from collections import Counter

from worker.database import Database
from worker.errors import UserError


def forget_cases(database: Database, ids: list[str], *, earlier_revisions: bool) -> tuple[Counter[str], list[str]]:
    """Returns what was removed, and the ids that were not stored."""
    with database.transaction() as sql:
        # Every case's writers are waited for now, before the first erasure holds up scoring.
        stored = set(
            sql.values("select case_id from backscore.ticket where case_id = any (%(ids)s) for update", ids=ids)
        )
        unknown = [each for each in ids if each not in stored]
        if not earlier_revisions:
            return Counter(sql.value("select backscore.forget_cases(%(ids)s)", ids=ids)), unknown
        if unknown:
            raise UserError(f"There is no case {unknown[0]!r}, so nothing was erased. Check the id.")
        removed: Counter[str] = Counter()
        for each in stored:
            removed.update(sql.value("select backscore.forget_earlier_revisions(%(id)s)", id=each))
        return removed, []
