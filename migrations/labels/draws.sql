-- needs: labels/storing, maps/due, scoring/queue
-- Where a label came from. It is drawn if Backscore picked its case, and otherwise found.

-- `submit` may store an attribute as a number or a boolean, and a segment names it as text.
create function values_as_text(attributes jsonb) returns jsonb language sql immutable parallel safe
return (select jsonb_object_agg(key, value) from jsonb_each_text(attributes));

-- It has no subquery, so that Postgres inlines it rather than calling it for each of a million tickets.
create function in_frame(t ticket, since date, until date, segment jsonb) returns boolean
language sql immutable parallel safe
return t.day between coalesce(since, '-infinity') and coalesce(until, 'infinity') and (
    segment = '{}' or t.attributes @> segment
    or (t.attributes @? 'strict $.* ? (@.type() != "string")' and values_as_text(t.attributes) @> segment)
);

-- Drawn cases that still wait for their label. A sheet that never came back frees its cases in the end.
create view open_drawn_case as
select d.question_key, k.case_key, k.draw_key, k.position, d.purpose
from draw d
join question q on q.key = d.question_key
join contract c on c.key = q.contract_key and c.label_set = d.label_set
join drawn_case k on k.draw_key = d.key
where d.drawn_at > now() - interval '14 days'
  and not exists (select from current_label l where (l.label_set, l.case_key) = (d.label_set, k.case_key) offset 0);

-- A draw's segment may name a customer, so the draw goes when the last of its cases is erased.
create function drop_empty_draws() returns trigger
language plpgsql set search_path = backscore, pg_temp as $$
begin
    delete from draw d
    where d.key in (select draw_key from gone) and not exists (select from drawn_case where draw_key = d.key);
    return null;
end $$;

create trigger drop_empty_draws after delete on drawn_case referencing old table as gone
for each statement execute function drop_empty_draws();

-- The label that explains why a case has one. A later correction does not change how the case was picked.
create view first_label as
select distinct on (label_set, case_key) label_set, case_key, source, import_number, recorded_at
from label_event
where retracted_at is null and value is not null
order by label_set, case_key, id;

-- Agents may label a drawn case for reasons of their own, and a person may fill in only the yeses of a sheet. So a
-- label counts as drawn if nearly all of its draw is labelled, or else if it was given as an answer to the draw.
-- The chance is that of being drawn and labelled.
create view drawn_label as
with answer as (
    select distinct on (d.question_key, k.case_key) d.question_key, k.case_key, k.draw_key, k.chance, said.*
    from draw d
    join question q on q.key = d.question_key
    join contract c on c.key = q.contract_key
    join drawn_case k on k.draw_key = d.key
    join lateral (
        select bool_or(e.answers_draw) as answers_draw, bool_and(e.value = 'yes') as is_yes from label_event e
        where (e.case_key, e.label_set) = (k.case_key, c.label_set) and e.retracted_at is null and e.value is not null
          and e.recorded_at >= d.drawn_at
    ) said on said.answers_draw is not null
    order by d.question_key, k.case_key, d.key desc
), judged as (
    select answer.*, size, count(*) over draw >= 0.8 * size as nearly_all,
           count(*) over draw >= 10 and bool_and(is_yes) over draw as only_yes
    from answer
    join (select draw_key, count(*) as size from drawn_case group by 1) sizes using (draw_key)
    window draw as (partition by question_key, draw_key)
)
select question_key, case_key, draw_key, chance * count(*) over (partition by question_key, draw_key) / size as chance
from judged
where nearly_all or (answers_draw and not only_yes);

-- The tickets that each labelled case stands for by the draws' chances. One draw alone gives an unbiased total of its
-- frame: its own cases count by their chance, and those that were taken or labelled before it count once. The draws
-- that cover a case are averaged, by their worth and the share of candidates labelled (Des Raj's estimator).
create function draw_weights(the_question integer, drawn_only boolean)
returns table (case_key bigint, draw_key integer, weight float8) language sql stable
begin atomic
    with drawn as materialized (select * from drawn_label where question_key = the_question),
    round as materialized (
        select d.*, d.worth * labels / d.candidates as rate
        from draw d join (select draw_key, count(*) as labels from drawn group by 1) answered on answered.draw_key = d.key
    ), labelled as (
        select case_key, draw_key, chance, null::timestamptz as recorded_at from drawn
        union all
        select f.case_key, null, null, f.recorded_at
        from question q join contract c on c.key = q.contract_key join first_label f on f.label_set = c.label_set
        where q.key = the_question and not drawn_only and f.recorded_at < (select max(drawn_at) from round)
          and not exists (select from drawn where drawn.case_key = f.case_key)
    )
    select l.case_key, l.draw_key, sum(r.rate * case
               when l.draw_key = r.key then 1 / l.chance
               when l.draw_key < r.key or l.recorded_at < r.drawn_at then 1
               else 0
           end) / sum(r.rate)
    from labelled l
    join ticket t on t.key = l.case_key
    join round r on r.key = l.draw_key or (t.key <= r.last_case_key and in_frame(t, r.since, r.until, r.segment))
    group by l.case_key, l.draw_key;
end;

-- The two kinds of weight meet by grouping, not by a join: Postgres expects one label, and would work out every draw's
-- weights again for each.
create view label_weight as
select question_key, case_key, min(value) as value, coalesce(min(in_fit), min(by_draw)) as weight,
       coalesce(bool_or(biased), false) as picked_by_answer
from (
    select q.key, l.case_key, l.value, seen.weight, null::float8, seen.biased
    from question q
    join contract c on c.key = q.contract_key
    join current_label l on l.label_set = c.label_set
    join ticket t on t.key = l.case_key
    left join seen_label seen on (seen.case_key, seen.contract_key) = (l.case_key, c.key)
    where exists (select from opened where (question_key, id_hash) = (q.key, id_hash(t.case_id)) offset 0)
    union all
    select q.key, w.case_key, null, null, w.weight, null
    from question q cross join draw_weights(q.key, drawn_only => true) w
) weights (question_key, case_key, value, in_fit, by_draw, biased)
group by question_key, case_key
having count(value) > 0;

-- Moves a random 2,000 cases ahead of the backlog, so that draws, checks and counts need not wait for all of it.
-- They are those with the lowest hash of their id: every case below the lowest unscored hash is scored at random.
create function queue_sample(the_question integer) returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    if lane_is_empty(the_question, 'backlog') then
        return;
    end if;
    update queue set lane = 'sample' where ctid = any (array(
        select waiting.ctid
        from (
            select key, created_at from ticket where created_at >= (select since from installation)
            order by id_hash(case_id) limit 2000
        ) t
        cross join lateral (
            select w.ctid from queue w
            where (w.question_key, w.lane, w.created_at, w.case_key) = (the_question, 'backlog', t.created_at, t.key)
            for update skip locked
        ) waiting
    ));
end $$;

-- Not ok while biased labels have too few sound ones beside them.
create view labels_health (component, name, ok, state, reason, at) as
select 'labels', q.name, coalesce(said.settled, true),
       case when last.biases is null then 'unchecked' when last.biases = '[]' then 'sound' else 'biased' end,
       coalesce(said.messages, case when last.biases is null and not last.awaits_sample
                                    then 'They have not been checked for bias yet. `backscore refit` does that.' end),
       last.finished_at
from question q
join lateral (
    select * from completed_refit where contract_key = q.contract_key order by id desc limit 1
) last on last.labelled > 0
cross join lateral (
    select bool_and(bias -> 'to_draw' = '0') as settled, string_agg(bias ->> 'message', ' ') as messages
    from jsonb_array_elements(last.biases) bias
) said
where q.active;
