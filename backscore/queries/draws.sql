-- Drawing cases to label.

-- name: take_turn
-- Two draws at once would not see each other's cases.
select pg_advisory_xact_lock(hashtext('backscore.draw'), %(question)s);

-- name: backlog_is_scored
select backscore.lane_is_empty(%(question)s, 'backlog') and backscore.lane_is_empty(%(question)s, 'sample');

-- name: pool
-- While a backlog waits, the lowest hashes are the random cases that have a score.
with taken as materialized (
    select case_key from backscore.current_label where label_set = %(label_set)s
    union all
    select case_key from backscore.open_drawn_case where question_key = %(question)s
), candidate as not materialized (
    select t.key, t.case_id, t.first_revision
    from backscore.ticket t
    where backscore.in_frame(t, %(since)s::date, %(until)s::date, %(segment)s::jsonb)
      and (t.created_at >= (select since from backscore.installation) or %(since)s::date is not null)
      and not exists (select from taken where case_key = t.key)
), counted as materialized (
    select count(*) as candidates, max(key) as last_key from candidate
)
select t.*, counted.*, scored.*
from (
    select * from candidate order by case when %(all_scored)s then random() else backscore.id_hash(case_id) end
    limit %(most)s
) t
cross join counted
left join lateral (
    select coalesce(p_recalibrated, p_raw) as p, map_id is not null as mapped from backscore.scores
    where case_id = t.case_id and question = %(name)s offset 0
) scored on true
order by t.key;

-- name: store
with stored as (
    insert into backscore.draw (question_key, label_set, purpose, since, until, segment, last_case_key, candidates,
                                worth)
    values (%(question)s, %(label_set)s, %(purpose)s, %(since)s, %(until)s, %(segment)s, %(last_key)s, %(candidates)s,
            %(worth)s)
    returning key
)
insert into backscore.drawn_case (case_key, draw_key, position, chance)
select t.key, stored.key, drawn.position, drawn.chance
from stored, unnest(%(keys)s::bigint[], %(chances)s::float8[]) with ordinality drawn (key, chance, position)
join backscore.ticket t using (key);

-- name: open_cases
insert into backscore.opened (question_key, id_hash)
select %(question)s, backscore.id_hash(case_id) from unnest(%(ids)s::text[]) case_id
on conflict do nothing;

-- name: count_open
select count(*) from backscore.open_drawn_case where question_key = %(question)s;

-- name: staged_are_outdated
-- Whether most of a file's cases were drawn for this question, but only under other label sets than this.
select count(*) filter (where outdated) > count(*) / 2
from staged
join backscore.ticket t using (case_id)
cross join lateral (
    select bool_and(d.label_set <> %(label_set)s)
    from backscore.drawn_case k join backscore.draw d on d.key = k.draw_key
    where k.case_key = t.key and d.question_key = %(question)s
) drawn (outdated);
