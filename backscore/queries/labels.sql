-- Reading, opening and retracting labels.

-- name: labelled_cases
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
    || coalesce(scored.packed, '\xffff0001')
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
) scored (packed) on true;

-- name: mark_opened
insert into backscore.opened (question_key, id_hash) select %(question)s, unnest(%(hashes)s::bigint[])
on conflict do nothing;

-- name: sample
select t.case_id, prepared.text
from (
    select key, case_id, first_revision from backscore.ticket t
    where not exists (select from backscore.current_label where (label_set, case_key) = (%(label_set)s, t.key))
    order by random() limit %(count)s
) t
join backscore.revision r on (r.case_key, r.number) = (t.key, t.first_revision)
cross join backscore.prepared_text(r.fields, %(fields)s::text[], %(max_chars)s::integer) prepared
where prepared.text <> ''
order by random();

-- name: sources
select source, import_number, name || case when present then '' else ' (set aside)' end as question,
       count(distinct case_key) as labels, max(recorded_at) as last
from backscore.label_event
join (
    select label_set, q.name, bool_or(c.key = q.contract_key) as present
    from backscore.contract c join backscore.question q on q.key = c.question_key group by 1, 2
) sets using (label_set)
where retracted_at is null group by 1, 2, 3 order by last, 3;

-- name: retract
update backscore.label_event set retracted_at = now(), cleared = false
where (retracted_at is null or cleared)
  and (import_number = %(number)s::integer
       or source in (%(source)s, 'file ' || %(file)s, 'table ' || %(source)s));

-- name: note_retraction
select backscore.want_refit();
