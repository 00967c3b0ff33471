"""Near-duplicate groups of stored cases, with their signatures kept for the next time."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from backscore.core.contracts import Contract
from backscore.core.database import Database, Sql
from backscore.labels.cutoff import Groups
from backscore.labels.labelled import Cases, as_array
from backscore.numerics.duplicates.grouping import regroup
from backscore.numerics.duplicates.memos import MEMO, Memos, blank_memos

# A text is known by its case and revision, as one number.
_REVISIONS = 2**24
_MEMOS_AT_ONCE = 20_000


def recipes(sql: Sql, contract: Contract) -> list[int]:
    """One contract for each way in which this question's text has been prepared, the way of `contract` first."""
    return sql.values(
        """
        select min(key) from backscore.contract where question_key = %(question)s
        group by fields, max_chars, preprocessing order by bool_or(key = %(contract)s) desc
        """,
        question=contract.question_key,
        contract=contract.key,
    )


def group_cases(database: Database, recipe: int, cases: Cases) -> Groups:
    texts = cases["key"].astype(np.int64) * _REVISIONS + cases["revision"]
    memos = blank_memos(len(texts))
    with database.connect() as sql:
        for start in range(0, len(texts), _MEMOS_AT_ONCE):
            part = slice(start, start + _MEMOS_AT_ONCE)
            memos[part] = _read_memos(sql, recipe, texts[part])
        grouping = regroup(texts, memos, lambda wanted: _read_texts(sql, recipe, wanted))
    for start in range(0, len(grouping.changed), _MEMOS_AT_ONCE):
        changed = grouping.changed[start : start + _MEMOS_AT_ONCE]
        with database.transaction() as sql:
            _save_memos(sql, recipe, texts[changed], memos[changed])
    return grouping.groups


def _read_memos(sql: Sql, recipe: int, texts: NDArray[np.int64]) -> Memos:
    """A memo that is missing, or has another version's length, reads as blank."""
    packed = sql.packed(
        """
        select string_agg(coalesce((
            select memo from backscore.signature
            where (case_key, recipe_key) = (wanted.text / %(revisions)s, %(recipe)s)
              and revision = wanted.text %% %(revisions)s and length(memo) = length(%(blank)s)
        ), %(blank)s), '' order by position)
        from unnest(%(texts)s::bigint[]) with ordinality wanted (text, position)
        """,
        texts=as_array(texts),
        recipe=recipe,
        revisions=_REVISIONS,
        blank=blank_memos(1).tobytes(),
    )
    return np.frombuffer(packed, MEMO)


def _read_texts(sql: Sql, recipe: int, texts: Sequence[int]) -> list[str]:
    """A case that was erased a moment ago reads as empty."""
    return sql.values(
        """
        select prepared.text
        from unnest(%(texts)s::bigint[]) with ordinality wanted (text, position)
        join backscore.contract c on c.key = %(recipe)s
        cross join backscore.prepared_text(
            (select fields from backscore.revision
             where (case_key, number) = (wanted.text / %(revisions)s, (wanted.text %% %(revisions)s)::integer)),
            c.fields, c.max_chars
        ) prepared
        order by position
        """,
        texts=as_array(np.array(texts)),
        recipe=recipe,
        revisions=_REVISIONS,
    )


def _save_memos(sql: Sql, recipe: int, texts: NDArray[np.int64], memos: Memos) -> None:
    sql.run("select backscore.lock_erasure(shared => true)")
    sql.run(
        """
        insert into backscore.signature (case_key, recipe_key, revision, memo)
        select r.case_key, %(recipe)s, r.number, substr(%(memos)b, (position::integer - 1) * %(size)s + 1, %(size)s)
        from unnest(%(texts)s::bigint[]) with ordinality fresh (text, position)
        join backscore.revision r
          on (r.case_key, r.number) = (fresh.text / %(revisions)s, (fresh.text %% %(revisions)s)::integer)
        on conflict (case_key, recipe_key) do update set revision = excluded.revision, memo = excluded.memo
        """,
        texts=as_array(texts),
        memos=memos.tobytes(),
        size=MEMO.itemsize,
        recipe=recipe,
        revisions=_REVISIONS,
    )
