"""`forget`: erasing cases in one transaction."""

from collections import Counter

from backscore.core.database import Database
from backscore.core.errors import UserError


def forget_cases(database: Database, ids: list[str], *, earlier_revisions: bool) -> Counter[str]:
    """Returns what was removed. A mistyped id is refused, or it would be banned while the ticket stayed."""
    with database.transaction() as sql:
        # Every case's writers are waited for now, before the first erasure holds up scoring.
        stored = sql.values("select case_id from backscore.ticket where case_id = any (%(ids)s) for update", ids=ids)
        forgotten = sql.values(
            """
            select case_id from unnest(%(ids)s::text[]) case_id, backscore.installation i
            where exists (select from backscore.tombstone where id_sha256 = backscore.tombstone_for(case_id, i.id))
            """,
            ids=ids,
        )
        if unknown := set(ids) - {*stored, *forgotten}:
            raise UserError(
                f"There is no case {min(unknown)!r}, so nothing was erased. Check the id, letter case included."
            )
        if not earlier_revisions:
            return Counter(sql.value("select backscore.forget_cases(%(ids)s)", ids=ids))
        removed = Counter(revisions=0)
        for each in stored:
            removed.update(sql.value("select backscore.forget_earlier_revisions(%(id)s)", id=each))
        return removed
