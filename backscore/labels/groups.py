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
    return sql.values("groups.recipes", question=contract.question_key, contract=contract.key)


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
        "groups.read_memos", texts=as_array(texts), recipe=recipe, revisions=_REVISIONS, blank=blank_memos(1).tobytes()
    )
    return np.frombuffer(packed, MEMO)


def _read_texts(sql: Sql, recipe: int, texts: Sequence[int]) -> list[str]:
    """A case that was erased a moment ago reads as empty."""
    return sql.values("groups.read_texts", texts=as_array(np.array(texts)), recipe=recipe, revisions=_REVISIONS)


def _save_memos(sql: Sql, recipe: int, texts: NDArray[np.int64], memos: Memos) -> None:
    sql.run("database.lock_out_erasure")
    sql.run(
        "groups.save_memos",
        texts=as_array(texts),
        memos=memos.tobytes(),
        size=MEMO.itemsize,
        recipe=recipe,
        revisions=_REVISIONS,
    )
