"""A question's labelled cases as one array, in the order that the cutoff divides."""

import numpy as np
from numpy.typing import NDArray

from backscore.core.contracts import Contract
from backscore.core.database import Sql
from backscore.core.rounding import STEPS

Cases = NDArray[np.void]
Mask = NDArray[np.bool_]

NONE = -1

# Postgres packs each row into these bytes, which is many times faster to read than a million Python tuples.
CASE = np.dtype(
    [
        ("key", ">i8"),
        ("created", ">i8"),  # microseconds since 2000, as are all times here
        ("id_hash", ">i8"),
        ("stated", ">i8"),  # the label's stated time; the least integer when there is none
        ("revision", ">i4"),  # the first: notes added after resolution must not teach a map
        ("truth", ">i2"),  # position among the options from 1, or 1 for yes and 0 for no; NONE without a label
        ("seen", ">i2"),  # the truth that the last completed attempt saw, or NONE; -2 if it saw another score
        ("score", ">i2"),  # NONE until it is scored and an identity check has vouched for that
        ("choice", ">i2"),  # as truth; always 1 for a noul question
        ("failed", "?"),
        ("opened", "?"),
        ("timed", "?"),
    ]
)

_LOAD = """
    with known as (
        select case_key, value, labeled_at from backscore.current_label where label_set = %(label_set)s
    ), wanted as (
        select * from known
        union all
        select t.key, null, null from backscore.ticket t
        join backscore.opened o on (o.question_key, o.id_hash) = (%(question)s, backscore.id_hash(t.case_id))
        where %(with_opened)s and not exists (select from known where known.case_key = t.key)
    )
    select coalesce(string_agg(
        int8send(t.key) || timestamptz_send(t.created_at) || int8send(backscore.id_hash(t.case_id))
        || timestamptz_send(coalesce(l.labeled_at, '-infinity')) || int4send(t.first_revision)
        || int2send(coalesce(array_position(%(truths)s::text[], l.value) - %(offset)s, -1)::int2)
        || int2send(case
            when seen.revision <> t.first_revision and not exists (
                select from backscore.score s
                where (s.case_key, s.contract_key, s.revision) = (t.key, %(contract)s, seen.revision)
                  and int2send(s.score) || int2send(coalesce(s.choice, 1)::int2) = scored.packed
            ) then -2
            else coalesce(seen.truth, -1)
        end::int2)
        || coalesce(scored.packed, '\\xffff0001')
        || boolsend(f.case_key is not null) || boolsend(o.id_hash is not null) || boolsend(t.timed), ''
    ), '')
    from wanted l
    join backscore.ticket t on t.key = l.case_key
    left join backscore.seen_label seen on (seen.case_key, seen.contract_key) = (t.key, %(contract)s)
    left join backscore.opened o on (o.question_key, o.id_hash) = (%(question)s, backscore.id_hash(t.case_id))
    left join backscore.failure f on (f.case_key, f.contract_key, f.revision) = (t.key, %(contract)s, t.first_revision)
    left join lateral (
        select int2send(s.score) || int2send(coalesce(s.choice, 1)::int2) from backscore.score s
        where (s.case_key, s.question_key) = (t.key, %(question)s)
          and s.contract_key = %(contract)s and s.revision = t.first_revision and not s.void
          and (s.answer_id <= (select min(case when last_answer > verified_answer then verified_answer
                                               else 9223372036854775807 end) from backscore.server)
               or (select a.id <= server.verified_answer
                   from backscore.answer a join backscore.server on server.key = a.server_key where a.id = s.answer_id))
        limit 1
    ) scored (packed) on true
"""


def load_labelled(sql: Sql, contract: Contract, *, with_opened: bool = False) -> Cases:
    """`with_opened` adds the cases that were opened once and have no label now."""
    options = contract.terms.options
    packed = sql.packed(
        _LOAD,
        label_set=contract.label_set,
        question=contract.question_key,
        contract=contract.key,
        truths=list(options or ("no", "yes")),
        offset=0 if options else 1,
        with_opened=with_opened,
    )
    cases = np.frombuffer(packed, CASE)
    return cases[np.lexsort((cases["id_hash"], cases["created"]))]


def raw_scores(cases: Cases) -> NDArray[np.float64]:
    return np.asarray(cases["score"] / STEPS, np.float64)


def outcomes(cases: Cases) -> NDArray[np.int64]:
    """1 where the question's event happened: the answer is yes, or the pick is right."""
    return np.asarray(cases["truth"] == cases["choice"], np.int64)


def truth_names(contract: Contract, cases: Cases) -> list[str]:
    names = ("", *contract.terms.options) if contract.terms.options else ("no", "yes")
    return [names[truth] for truth in cases["truth"].tolist()]


def as_array(numbers: NDArray[np.integer]) -> str:
    """A Postgres array literal. The driver takes ten times as long to send a list."""
    return "{" + ",".join(map(str, numbers.tolist())) + "}"


def mark_opened(sql: Sql, contract: Contract, cases: Cases) -> None:
    sql.run(
        """
        insert into backscore.opened (question_key, id_hash) select %(question)s, unnest(%(hashes)s::bigint[])
        on conflict do nothing
        """,
        question=contract.question_key,
        hashes=as_array(np.sort(cases["id_hash"][~cases["opened"]])),  # an index fills faster in order
    )
