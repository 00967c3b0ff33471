"""Set-based SQL that writes the rows which importing, scoring and labelling would, where those would take hours."""

import contextlib

from benchmarks.harness.tickets import GAP, START

# Each of these two names the cases to score, as `due`.
_WAITING = """
    taken as (
        delete from backscore.queue where created_at >= %(since)s returning case_key
    ), due as (
        select case_key, fields from taken join backscore.revision using (case_key) order by case_key
    )
"""
_MADE_UP = """
    due as materialized (
        select n, nextval('backscore.ticket_key') as case_key, jsonb_build_object(
            'subject', 'Order',
            'body', format('Reference %%s. [p=0.%%s]', n, to_char(abs(hashint4(n) %% 10000), 'FM0000'))
        ) as fields
        from generate_series(%(first)s::integer, %(last)s::integer) n
    ), tickets as (
        insert into backscore.ticket (key, created_at, day, timed, case_id, attributes)
        select case_key, created_at, created_at at time zone 'UTC', true, 'T' || n, '{"brand": "Fernloop"}'
        from due, lateral (select %(start)s + n * %(gap)s) made (created_at)
    ), revisions as (
        insert into backscore.revision select case_key, 1, fields from due
    ), counted as (
        insert into backscore.running_count select 0, count(*) from due
    )
"""
_SCORE_DUE = """
    answered as materialized (
        select nextval('backscore.answer_id_seq') as id, case_key, c.question_key, c.key as contract_key,
               encode(substr(sha256(convert_to(c.model_key || c.asked || text, 'UTF8')), 1, 16), 'hex')::uuid as digest,
               (left(right(text, 7), 6)::numeric * 10000)::smallint as score
        from (select case_key, (fields ->> 'subject') || E'\\n\\n' || (fields ->> 'body') as text from due offset 0) d
        cross join (select * from backscore.contract limit 1) c
    ), answers as (
        insert into backscore.answer (id, digest, server_key, tokens, latency_ms, score, profile)
        overriding system value
        select id, digest, %(server)s, 80, 1, score, %(profile)s from answered
    )
    insert into backscore.score
        (case_key, answer_id, scored_at, shown_until, question_key, contract_key, revision, score)
    select case_key, id, now(), 'infinity', question_key, contract_key, 1, score from answered
"""


def score_waiting(site, first=0):
    """Scores the waiting tickets from number `first` on."""
    _write_scores(site, _WAITING, [{"since": START + first * GAP}])


def add_scored(site, first, count, step=250_000):
    """Adds tickets with short texts, already scored. The indexes are built afterwards, which is much quicker."""
    end = first + count
    spans = [{"first": n, "last": min(n + step, end) - 1, "start": START, "gap": GAP} for n in range(first, end, step)]
    with _without_indexes(site, ["ticket", "revision", "answer", "score"]):
        _write_scores(site, _MADE_UP, spans)


def label_scored(site, first, count):
    """A ticket is a yes with the square of its score as the chance, so that a map has something to mend."""
    site.sql(
        """
        insert into backscore.label_event (case_key, label_set, source, value)
        select t.key, c.label_set, 'sql',
               case when abs(hashtext(t.case_id) %% 10000) < s.score::float8 ^ 2 / 10000 then 'yes' else 'no' end
        from backscore.ticket t
        join backscore.score s on s.case_key = t.key
        join backscore.contract c on c.key = s.contract_key
        where t.created_at >= %s and t.created_at < %s
        """,
        START + first * GAP,
        START + (first + count) * GAP,
    )
    site.sql("analyze backscore.label_event")  # as `import` does


def _write_scores(site, due, parts):
    statement = f"with {due}, {_SCORE_DUE}"
    server = site.value("select key from backscore.server where listed")
    profile = site.value("select observed ->> 'profile' from backscore.model")
    site.sql("alter table backscore.score disable trigger record_scored")  # their events would be long trimmed
    for part in parts:
        site.connection.execute(statement, part | {"server": server, "profile": profile}, prepare=False)
    site.sql("alter table backscore.score enable trigger record_scored")
    site.sql(
        """
        update backscore.server set (last_answer, verified_answer) = (select max(id), max(id) from backscore.answer)
        where key = %s
        """,
        server,
    )


@contextlib.contextmanager
def _without_indexes(site, tables):
    indexes = site.sql(
        """
        select case when c.oid is null then format('drop index %%s', i.indexrelid::regclass)
                    else format('alter table %%s drop constraint %%I', i.indrelid::regclass, c.conname) end as drop,
               case when c.oid is null then pg_get_indexdef(i.indexrelid)
                    else format('alter table %%s add constraint %%I %%s', i.indrelid::regclass, c.conname,
                                pg_get_constraintdef(c.oid)) end as build
        from pg_index i left join pg_constraint c on c.conindid = i.indexrelid
        where i.indrelid = any (%s::regclass[])
        """,
        [f"backscore.{table}" for table in tables],
    )
    for index in indexes:
        site.sql(index.drop)
    site.sql("set maintenance_work_mem = '1GB'; set work_mem = '256MB'")
    yield
    for index in indexes:
        site.sql(index.build)
    site.sql("reset all")
