-- needs: counts/cells
-- What the opened labels say about each cell, in a form that gives no single label away.

-- All of a question's opened labels. Those of the days that are asked for come with their case's distribution,
-- if they speak for other tickets and it may be counted.
create function opened_labels(the_question integer, attribute text, first_day date, last_day date)
returns table (
    key bigint, day date, segment text, is_asked boolean, value text, weight float8, picked_by_answer boolean,
    answer_id bigint, distribution float8[]
) language plpgsql stable set search_path = backscore, pg_temp set enable_nestloop = on as $$
declare
    contracts constant integer[] := countable_contracts(the_question);
begin
    return query
    select t.key, t.day, segment_of(t.attributes, attribute), t.day between first_day and last_day, l.value,
           l.weight::float8, l.picked_by_answer, v.answer_id, v.distribution
    from label_weight l
    join ticket t on t.key = l.case_key
    left join lateral (
        select * from value_of(t.key, the_question) scored
        where t.day between first_day and last_day and l.weight is not null and scored.contract_key = any (contracts)
        offset 0
    ) v on true
    where l.question_key = the_question;
end $$;

create type cell_labels as (
    starts date,
    segment text,
    option integer,
    labelled bigint,
    positives float8,
    blur float8,  -- `positives` is off by at most this
    -- The labels that can take the place of their own tickets' p. One that was picked by its answer cannot: p does not
    -- know which tickets were tagged, so the p of the others already holds a share of the tagged ones.
    replacing bigint,
    replacing_positives float8,
    replaced_p float8,
    -- The rest is about the labels that speak for other tickets, each weighted by the tickets that it stands for.
    weighed bigint,
    stand_for float8,
    observed float8,
    expected float8,
    variance float8,  -- of `observed`, if p is right
    effective_labels float8,
    in_fit float8,  -- the part of stand_for that the map was fitted on
    share_of_fit float8  -- that part, as a share of all that the map was fitted on
);

-- A cell with fewer than five labels uses none. Its labels could still be had by subtracting two other cells, so the
-- cells next to it are blurred: in time those before and after it, and among segments the smallest other one. A cell
-- that `since` or `until` cuts short is blurred if it has or touches a day with so few. The blur is drawn from a
-- secret and the set of labelled cases, so asking again gives the same.
create function cell_labels(
    the_question integer, period text, attribute text, first_day date, last_day date, fitted_days daterange
) returns setof cell_labels language plpgsql stable set search_path = backscore, pg_temp
set enable_nestloop = off  -- Postgres expects a row or two from each step, and would join them in quadratic time
as $$
declare
    fewest constant integer := 5;
    most_blur constant float8 := 1.5;
    secret constant text := (select id from installation);
    truths text[];
begin
    -- Labels under a new rule say nothing about the scores of the old one, which serve until the next refit.
    select coalesce(serving.options, '{yes}') into truths
    from question q
    join contract serving on serving.key = q.serving_key
    join contract present on (present.key, present.label_set) = (q.contract_key, serving.label_set)
    where q.key = the_question;

    return query
    with label as materialized (
        select *, period_start(period, day) as starts from opened_labels(the_question, attribute, first_day, last_day)
        where truths is not null
    ), labelled_day as (
        select starts, segment, is_asked, count(*) as labelled, sum(key) as fingerprint,
               least(count(*), lag(count(*)) over days, lead(count(*)) over days) < fewest as near_few
        from label
        group by starts, segment, is_asked, day
        window days as (partition by segment order by day)
    ), labelled_period as (
        select starts, segment, sum(labelled) filter (where is_asked)::bigint as labelled,
               sum(fingerprint) filter (where is_asked) as fingerprint,
               least(lag(sum(labelled)) over periods, lead(sum(labelled)) over periods) < fewest
                   or (not bool_and(is_asked) and bool_or(near_few and is_asked)) as near_few
        from labelled_day
        group by starts, segment
        window periods as (partition by segment order by starts)
    ), cell as materialized (
        select * from (
            select row_number() over () as id, starts, segment, labelled, fingerprint,
                   near_few or (
                       sum(labelled) filter (where labelled < fewest) over segments < fewest
                       and labelled = min(labelled) filter (where labelled >= fewest) over segments
                   ) as is_blurred
            from labelled_period
            window segments as (partition by starts)
        ) each
        where labelled >= fewest
    ), used as materialized (
        select cell.id, value, day, answer_id, distribution,
               case when distribution is not null then weight end as weight,
               distribution is not null and not picked_by_answer as replaces
        from label
        join cell on (cell.starts, coalesce(cell.segment, '')) = (label.starts, coalesce(label.segment, ''))
        where is_asked
    ), answered as (
        select id, array_position(truths, value) as option, count(*) as positives,
               count(*) filter (where replaces) as replacing_positives, sum(weight) as weighted_positives
        from used
        group by id, value
    ), same_text as (  -- one text labelled twice is no more evidence than once
        select id, count(*) as weighed, count(*) filter (where replaces) as replacing, sum(weight) as weight,
               min(distribution) as distribution,
               coalesce(sum(weight) filter (where day <@ fitted_days), 0) as in_fit
        from used
        where weight is not null
        group by id, answer_id
    ), predicted as (
        select id, option, sum(weighed)::bigint as weighed, sum(replacing)::bigint as replacing,
               sum(replacing * p) as replaced_p, sum(weight) as stand_for,
               sum(weight * p) as weighted_p, sum(weight ^ 2 * p * (1 - p)) as spread, sum(weight ^ 2) as squares,
               sum(in_fit) as in_fit
        from (select *, generate_subscripts(distribution, 1) as option, unnest(distribution) as p from same_text) each
        group by id, option
        having sum(weighed) >= fewest
    )
    select cell.starts, cell.segment, o.option, cell.labelled,
           least(greatest(known.positives + noise, 0), cell.labelled),
           case when is_blurred then most_blur else 0 end,
           replacing,
           case when weighed > 0 then least(greatest(coalesce(replacing_positives, 0) + noise, 0), replacing) end,
           replaced_p, weighed, stand_for,
           least(greatest(coalesce(weighted_positives, 0) / stand_for + noise / weighed, 0), 1), weighted_p / stand_for,
           spread / stand_for ^ 2 + (reach / weighed) ^ 2 / 3, stand_for ^ 2 / squares, in_fit,
           in_fit / (select sum(weight) from label where day <@ fitted_days)
    from cell
    cross join generate_series(1, cardinality(truths)) o (option)
    left join answered on (answered.id, answered.option) = (cell.id, o.option)
    left join predicted on (predicted.id, predicted.option) = (cell.id, o.option)
    cross join lateral (select coalesce(answered.positives, 0)) known (positives)
    cross join lateral (
        -- Blurring a count of 0 can only raise it, which would add up among hundreds of options.
        select case when is_blurred then least(
            most_blur, least(known.positives, cell.labelled - known.positives) + 10.0 / cardinality(truths)
        ) else 0 end
    ) blur (reach)
    cross join lateral (
        select reach * (2 * random_place(md5(concat_ws(' ', secret, the_question, fingerprint, o.option))) - 1)
    ) drawn (noise);
end $$;
