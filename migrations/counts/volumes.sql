-- needs: counts/estimate
-- Counts with intervals, for each period, segment and option.

create function check_volumes_arguments(question text, period text, attribute text, since date, until date)
returns void language plpgsql stable set search_path = backscore, pg_temp as $$
declare
    attributes constant text[] := array(
        select json_array_elements_text(settings #> '{cases,attributes}') from installation
    );
    questions constant text[] := array(select name from backscore.question where active order by key);
    problem constant text := case
        when question = any (questions) is not true then format(
            'there is no question %s. The questions are: %s.',
            quote_nullable(left(question, 70)), array_to_string(questions, ', '))
        when period in ('day', 'week', 'month', 'all') is not true then format(
            'there is no period %s. Use day, week, month or all.', quote_nullable(left(period, 70)))
        when since > until then format('since (%s) is after until (%s). Swap them.', since, until)
        -- `submit` keeps attributes that the settings do not list.
        when attribute is not null and attribute <> all (attributes)
             and not exists (select from ticket t where t.attributes ? attribute) then format(
            'no ticket has an attribute %L. The settings list these under [cases] attributes: %s.',
            left(attribute, 70), coalesce(nullif(array_to_string(attributes, ', '), ''), 'none'))
    end;
begin
    if problem is not null then
        raise exception 'backscore.volumes: %', problem using errcode = 'invalid_parameter_value';
    end if;
end $$;

-- 1 or -1 if a count rose or fell by more than chance would move it, and otherwise 0.
create function beyond_chance(before cell_count, after cell_count, z float8) returns integer
language sql immutable parallel safe
return case when abs(after.estimate - before.estimate) > z * sqrt(after.chance + before.chance)
            then sign(after.estimate - before.estimate) else 0 end;

create function volumes(
    question text, period text default 'week', attribute text default null, since date default null,
    until date default null
) returns table (
    starts date, segment text, option text, cases bigint, scored bigint, labelled bigint, estimate float8, low float8,
    high float8, change text
) language plpgsql stable security definer set search_path = backscore, pg_temp as $$
#variable_conflict use_column
declare
    most_rows constant integer := 200000;
    asked record;
    first_day date;
    last_day date;
    read_from date;
    periods date[];
    step interval;
begin
    perform check_volumes_arguments(question, period, attribute, since, until);
    select q.key, coalesce(c.options, '{null}') as options, (now() at time zone i.timezone)::date as today,
           (select min(day) from ticket) as oldest, (select max(day) from ticket) as newest
    into asked
    from installation i, backscore.question q join contract c on c.key = q.serving_key
    where q.name = volumes.question;
    first_day := greatest(since, asked.oldest);
    last_day := least(until, asked.newest);
    if asked.oldest is null or first_day > last_day then
        return;
    end if;

    step := case when period <> 'all' then '1 ' || period end;
    -- The period before the first is read too, to tell whether the first has changed.
    read_from := case when first_day = period_start(period, first_day) then greatest(first_day - step, asked.oldest)
                      else first_day end;
    periods := case when period = 'all' then '{-infinity}' else array(
        select generate_series(period_start(period, read_from)::timestamp, last_day, step)::date
    ) end;
    if cardinality(periods)::bigint * cardinality(asked.options) * (case when attribute is null then 1 else (
        -- Enough tickets to tell a brand from a customer's id.
        select count(distinct segment_of(attributes, attribute))
        from (select attributes from ticket where day between read_from and last_day limit 20000) some_tickets
    ) end) > most_rows then
        raise exception 'backscore.volumes: that would be over % rows. Ask for a longer period, for fewer days with '
            'since and until, or for an attribute with fewer values.', to_char(most_rows, 'FM999,999')
            using errcode = 'invalid_parameter_value';
    end if;

    return query
    with cell as materialized (
        select * from cell_counts(asked.key, period, attribute, read_from, last_day)
    ), grid as (
        select p.starts, s.segment, o.option, o.position, coalesce(cases, 0) as cases, coalesce(scored, 0) as scored,
               coalesce(labelled, 0) as labelled,
               case when cases is null then nothing else counted end as counted,
               case when cases is null then nothing else as_wave end as as_wave,
               p.starts >= read_from and p.starts + step <= last_day + 1
                   and p.starts <> period_start(period, asked.today) as is_whole
        from unnest(periods) p (starts)
        cross join (select segment from cell union select null where attribute is null) s
        cross join unnest(asked.options) with ordinality o (option, position)
        cross join (select (0, 0, 0, 1)::cell_count) empty (nothing)
        left join cell on (cell.starts, coalesce(cell.segment, ''), cell.option)
                        = (p.starts, coalesce(s.segment, ''), o.position)
    ), compared as (
        -- A 4% test of the estimate. A flood of other tickets raises that too, but not the count as a wave, which
        -- must agree in a one-sided 5% test.
        select *, lag(is_whole) over series as was_whole,
               case when (counted).low is not null and (lag(counted) over series).low is not null
                    then beyond_chance(lag(counted) over series, counted, 2.05)
                       + beyond_chance(lag(as_wave) over series, as_wave, 1.645) end as movement
        from grid
        window series as (partition by segment, position order by starts)
    )
    select case when period = 'all' then first_day else starts end, segment, option, cases, scored, labelled,
           round((counted).estimate::numeric, 2)::float8, (counted).low, (counted).high,
           -- Part of a period can exceed a whole one, but falling short of it means nothing.
           case when movement = 2 and was_whole then 'up' when movement = -2 and is_whole then 'down' end
    from compared
    where starts >= period_start(period, first_day)
    order by starts, segment collate "C", position;
end $$;

comment on function volumes is 'How many tickets were a yes, or of each option, by period and segment, with a 95% '
    'interval. period is day, week, month or all. since and until are local days, and both are included. low and high '
    'are null when Backscore cannot know.';
