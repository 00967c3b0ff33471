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

-- name: origins
select coalesce(string_agg(
    int8send(f.case_key) || timestamptz_send(f.recorded_at) || float8send(coalesce(w.weight, 0))
    || int4send(hashtext(concat(f.source, ' ', f.import_number))) || boolsend(w.draw_key is not null)
    || boolsend(coalesce(d.segment <> '{}', false)), ''
), '')
from backscore.first_label f
left join backscore.draw_weights(%(question)s, drawn_only => false) w using (case_key)
left join backscore.draw d on d.key = w.draw_key
where f.label_set = %(label_set)s;

-- name: last_found_sound
select max(started_at) from backscore.refit where contract_key = %(contract)s and biases = '[]';

-- name: sources_of
select source from backscore.first_label
where label_set = %(label_set)s and case_key = any (%(keys)s::bigint[])
group by source order by count(*) desc, source;

-- name: population
-- The period's cases in the order of their hash. A score is that of the first text if there is one.
with period as not materialized (
    select key, created_at, first_revision, backscore.id_hash(case_id) as id_hash from backscore.ticket
    where created_at between %(first)s::timestamptz and %(last)s::timestamptz
      and (created_at, backscore.id_hash(case_id)) < (%(last)s::timestamptz, %(last_hash)s::bigint)
)
select int8send((select count(*) from period)) || coalesce(string_agg(
    timestamptz_send(t.created_at) || coalesce(scored.packed, '\xffff0001')
    || boolsend(scored.packed is null and exists (
        select from backscore.failure f where (f.case_key, f.contract_key) = (t.key, %(contract)s) offset 0
    ))
    || boolsend(exists (
        select from backscore.label_event e
        where (e.case_key, e.label_set) = (t.key, %(label_set)s) and e.retracted_at is null and e.value is not null
        offset 0
    )), '' order by t.id_hash
), '')
from (select * from period order by id_hash limit %(most)s) t
left join lateral (
    select int2send(s.score) || int2send(coalesce(s.choice, 1)::int2) from backscore.score s
    where (s.case_key, s.question_key) = (t.key, %(question)s) and s.contract_key = %(contract)s and not s.void
    order by s.revision <> t.first_revision, s.revision desc limit 1
) scored (packed) on true;

-- name: scored_since
select since::text from backscore.installation;

-- name: newest_scored
select t.created_at, s.score, coalesce(s.choice, 1) as choice, t.day
from (
    select key, created_at, day from backscore.ticket where created_at > %(after)s order by created_at desc limit %(most)s
) t
join lateral (
    select score, choice from backscore.score s
    where (s.case_key, s.question_key, s.shown_until) = (t.key, %(question)s, 'infinity') and s.contract_key = %(contract)s
    limit 1
) s on true
order by t.created_at desc;

-- name: conflicts
select t.key, t.case_id, t.first_revision, x.value, x.said
from backscore.label_conflict x join backscore.ticket t on t.key = x.case_key
where x.label_set = %(label_set)s order by t.created_at, t.case_id;

-- name: agreement
-- Labels that settled a case were given in view of the others, so they are no second opinion.
select count(*) filter (where agree) as agreed, count(*) as compared
from (
    select min(value) = max(value) as agree from backscore.opinion where label_set = %(label_set)s and not settles
    group by case_key having count(*) > 1
) twice;

-- name: export
select t.case_id, l.value, l.labeled_at, l.labeled_by, l.source,
       case when d.case_key is null then 'found' else 'drawn' end as origin, d.chance
from backscore.current_label l
join unnest(%(keys)s::bigint[]) wanted (case_key) using (case_key)
join backscore.ticket t on t.key = l.case_key
left join (select * from backscore.drawn_label where question_key = %(question)s offset 0) d on d.case_key = l.case_key
where l.label_set = %(label_set)s order by t.created_at, t.case_id;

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
