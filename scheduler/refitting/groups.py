"""Near-duplicate groups of stored cases, with their signatures kept for the next time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np

from scheduler.duplicates.grouping import regroup
from scheduler.refitting.labelled import Cases, as_array
from scheduler.refitting.split import Groups
from worker.contracts import Contract
from worker.database import Database, Sql

# A text is known by its case and revision, as one number.
_REVISIONS = 2**24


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
    unmet = {text: position for position, text in enumerate(texts.tolist())}
    order: list[int] = []

    def with_memos() -> Iterator[tuple[int, bytes | None]]:
        with database.transaction() as sql:
            for text, memo in sql.stream(
                """
                select case_key * %(revisions)s + revision, memo from backscore.signature
                where recipe_key = %(recipe)s
                """,
                revisions=_REVISIONS,
                recipe=recipe,
            ):
                if (position := unmet.pop(text, None)) is not None:
                    order.append(position)
                    yield text, memo
        order.extend(unmet.values())
        yield from ((text, None) for text in unmet)

    with database.connect() as sql:
        grouping = regroup(with_memos(), lambda wanted: _read_texts(sql, recipe, wanted))
    _save_memos(database, recipe, grouping.changed)
    groups = np.empty(len(cases), np.int64)
    groups[order] = grouping.groups
    return groups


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


def _save_memos(database: Database, recipe: int, memos: Iterable[tuple[int, bytes]]) -> None:
    remaining = iter(memos)
    while chunk := list(islice(remaining, 20_000)):
        with database.transaction() as sql:
            sql.run("select backscore.lock_erasure(shared => true)")
            sql.run(
                """
                insert into backscore.signature (case_key, recipe_key, revision, memo)
                select r.case_key, %(recipe)s, r.number, fresh.memo
                from unnest(%(texts)s::bigint[], %(memos)b::bytea[]) fresh (text, memo)
                join backscore.revision r
                  on (r.case_key, r.number) = (fresh.text / %(revisions)s, (fresh.text %% %(revisions)s)::integer)
                on conflict (case_key, recipe_key) do update set revision = excluded.revision, memo = excluded.memo
                """,
                texts=as_array(np.array([text for text, _ in chunk])),
                memos=[memo for _, memo in chunk],
                recipe=recipe,
                revisions=_REVISIONS,
            )
