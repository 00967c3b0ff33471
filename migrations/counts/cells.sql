-- needs: scores/present
-- A cell is one period of one segment. This file sums up each cell's scores.

-- The first day of the period that holds a day. There is only one period `all`.
create function period_start(period text, day date) returns date language sql immutable parallel safe
return case period when 'all' then '-infinity' else date_trunc(period, day::timestamp)::date end;

-- Null where the ticket lacks the attribute or has it blank.
create function segment_of(attributes jsonb, attribute text) returns text language sql immutable parallel safe
return nullif(attributes ->> attribute, '');

-- A case's place, from 0 to 1, in one fixed random order. The sample lane scores a backlog in this order too.
create function random_place(case_id text) returns float8 language sql immutable parallel safe
return id_hash(case_id) / 18446744073709551616::float8 + 0.5;

-- The contracts whose probabilities may be added up: the serving one, and calibrated others that mean the same.
create function countable_contracts(the_question integer) returns integer[] language sql stable
return array(
    select c.key
    from question q
    join contract serving on serving.key = q.serving_key
    join contract c on c.question_key = q.key
    where q.key = the_question
      and (c.key = serving.key or (c.label_set = serving.label_set and c.options is not distinct from serving.options
                                   and c.key in (select contract_key from served_fit where level_sd is not null)))
);

-- One case's row of case_value. The offset keeps Postgres from working out every case's to join a few.
create function value_of(the_case bigint, the_question integer)
returns table (contract_key integer, answer_id bigint, failed boolean, distribution float8[])
language sql stable parallel restricted  -- by default it would keep the whole calling query from running in parallel
begin atomic
    select contract_key, answer_id, failed, distribution from case_value
    where (case_key, question_key) = (the_case, the_question)
    offset 0;
end;

-- One option's probability p over the cases of a cell. A yes-or-no question has the one option yes.
create type cell_scores as (
    starts date,
    segment text,
    option integer,
    cases bigint,
    scored bigint,
    unreached bigint,  -- cases without a score that no random sample speaks for; the means are over the others
    mean_p float8,
    mean_square float8,
    sampling float8,  -- the variance of mean_p from reading only some cases, in units of one case's variance
    repeats float8  -- how many cases of the cell have a positive's very text, on average
);

-- The cases before the first random place that still waits are a random sample of their cell, in whatever order the
-- rest were scored. The cell's mean is that of its scored cases, pulled toward the sample's as far as those that wait
-- could explain the gap. A yes-or-no question's sums are exact. Distributions are costly, so a large cell's are sampled
-- too.
create function cell_scores(
    the_question integer, options integer, period text, attribute text, first_day date, last_day date
) returns setof cell_scores language plpgsql stable
set search_path = backscore, pg_temp set enable_mergejoin = off set work_mem = '64MB' set parallel_tuple_cost = 0 as $$
declare
    contracts constant integer[] := countable_contracts(the_question);
    most_read constant float8 := case options when 1 then 200 else greatest(500, 20000 / options) end;
    most_random constant float8 := 2000;
    fewest_random constant integer := 10;
begin
    return query
    with day_sum as materialized (
        select day, segment_of(attributes, attribute) as segment, count(*) as cases,
               count(*) filter (where is_counted) as scored, sum(p_yes) filter (where is_counted) as sum_p,
               sum(p_yes * p_yes) filter (where is_counted) as sum_square,
               min(random_place(case_id)) filter (where is_counted is not true and not failed) as first_waiting
        from case_value, lateral (select contract_key = any (contracts)) score (is_counted)
        where question_key = the_question and day between first_day and last_day
        group by 1, 2
    ), cell as materialized (
        select row_number() over () as id, period_start(period, day) as starts, segment,
               sum(cases)::bigint as cases, sum(scored)::bigint as scored, sum(sum_p) as sum_p,
               sum(sum_square) as sum_square,
               case when sum(scored) > 0 then least(1, most_read / sum(scored)) else 0 end as read_below,
               case when sum(scored) < sum(cases) then least(min(first_waiting), most_random / sum(cases)) else 0 end
                   as random_below
        from day_sum
        group by 2, 3
    ), picked as materialized (
        select t.key, cell.id, place < read_below as is_read, place < random_below as is_random
        from ticket t
        cross join lateral (select random_place(t.case_id)) random (place)
        join cell on (cell.starts, coalesce(cell.segment, ''))
                   = (period_start(period, t.day), coalesce(segment_of(t.attributes, attribute), ''))
        where t.day between first_day and last_day and place < greatest(read_below, random_below)
          and place < (select max(greatest(read_below, random_below)) from cell)  -- spares most tickets the join
    ), same_text as (
        select id, count(*) filter (where is_read) as read, count(*) filter (where is_random) as random,
               min(distribution) as distribution
        from picked
        cross join value_of(picked.key, the_question) v
        where v.contract_key = any (contracts)
        group by id, v.answer_id
    ), sample as materialized (
        select id, option, nullif(sum(read), 0)::float8 as read, sum(read * p) as read_p,
               sum(read * p * p) as read_square, sum(read * (read - 1) * p) as read_pairs,
               case when sum(random) >= fewest_random then sum(random)::float8 end as random,
               sum(random * p) as random_p, sum(random * p * p) as random_square
        from (select *, generate_subscripts(distribution, 1) as option, unnest(distribution) as p from same_text) each
        group by id, option
    )
    select cell.starts, cell.segment, o.option, cases, scored, case when random is null then cases - scored else 0 end,
           (1 - pull) * coalesce(sum_p / scored, read_p / read) + coalesce(pull * random_p / random, 0),
           (1 - pull) * coalesce(sum_square / scored, read_square / read) + coalesce(pull * random_square / random, 0),
           case when sum_p is null then (1 - pull) ^ 2 * (1 / read - 1.0 / nullif(scored, 0)) else 0 end
               + coalesce(waiting ^ 2 * (1 - trust), 0),
           1 + coalesce(read_pairs / nullif(read_p * read_below, 0), 0)
    from cell
    cross join generate_series(1, options) o (option)
    left join sample on (sample.id, sample.option) = (cell.id, o.option)
    cross join lateral (select 1 - scored::float8 / cases) share (waiting)
    cross join lateral (select waiting ^ 2 / (waiting ^ 2 + 1 / random - 1.0 / cases)) in_sample (trust)
    cross join lateral (select coalesce(waiting + trust * (1 - waiting), 0)) toward_sample (pull);
end $$;

-- One option's probability p over the tickets of the time that the map was fitted on.
create type usual_scores as (
    option integer,
    cases bigint,  -- how many were read, at random
    mean_p float8,
    mean_square float8,
    mean_cube float8
);

create function usual_scores(the_question integer, options integer, first_day date, last_day date)
returns setof usual_scores language plpgsql stable set search_path = backscore, pg_temp as $$
declare
    contracts constant integer[] := countable_contracts(the_question);
begin
    return query
    with sample as materialized (
        select place, v.failed, case when v.contract_key = any (contracts) then v.distribution end as distribution
        from (
            select key, random_place(case_id) as place from ticket where day between first_day and last_day
            order by place limit least(10000, 45000 / options + 1000)
        ) t
        cross join value_of(t.key, the_question) v
    )
    select option, count(*), avg(p), avg(p * p), avg(p * p * p)
    from (
        select generate_subscripts(distribution, 1) as option, unnest(distribution) as p
        from sample
        where place < (select coalesce(min(place), 2) from sample where distribution is null and not failed)
    ) each
    group by option;
end $$;
