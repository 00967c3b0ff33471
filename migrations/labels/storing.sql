-- needs: text/plain
-- How labels come in. `label`, `import` and following a table all end in put_labels.

create view current_label as
select * from (
    select distinct on (label_set, case_key) label_set, case_key, value, labeled_at, recorded_at, labeled_by, source
    from label_event
    where retracted_at is null
    order by label_set, case_key, ranked_at desc, id desc
) newest
where value is not null;

-- Gives yes, no or an option's name; null for a blank; and the empty string for a spelling that means nothing.
create function read_label(spellings jsonb, spelled text) returns text language sql immutable parallel safe
return coalesce(
    spellings -> 'known' ->> trimmed(spelled),
    spellings -> 'known' ->> lower(trimmed(coalesce(spelled, '')) collate "C"),
    case when trimmed(spelled) <> '' then coalesce(spellings ->> 'otherwise', '') end
);

-- What each labeller says now, from the label that last settled the case on. A source stands in for an unknown name.
create view opinion as
select * from (
    select distinct on (label_set, case_key, labeller) label_set, case_key, labeller, value, settles, id
    from (select *, coalesce(labeled_by, source) as labeller from label_event where retracted_at is null) e
    order by label_set, case_key, labeller, ranked_at desc, id desc
) newest
where value is not null;

-- The cases on which labellers disagree. `value` is the label that counts meanwhile.
create view label_conflict as
select split.label_set, split.case_key, l.value, split.said
from (
    select label_set, case_key, jsonb_agg(jsonb_build_object('by', labeller, 'value', value) order by id) as said
    from (select *, max(id) filter (where settles) over (partition by label_set, case_key) as settled_by from opinion) o
    where id >= coalesce(settled_by, 0)
    group by label_set, case_key having min(value) <> max(value)
) split
join lateral (
    select value from current_label l where (l.label_set, l.case_key) = (split.label_set, split.case_key) offset 0
) l on true;

create type given_label as (case_id text, value text, labeled_at timestamptz, labeled_by text, as_of timestamptz);

create function new_label(
    case_id text, value text, labeled_at timestamptz default null, labeled_by text default null,
    as_of timestamptz default null
) returns given_label language sql immutable
return (case_id, value, labeled_at, nullif(left(trimmed(labeled_by), 200), ''), as_of)::given_label;

-- Returns how many labels were recorded. A file or a table repeats all that it knows on each reading, so its label is
-- news only when it differs from what that source said last. A call (from SQL or the labelling page) is news unless it
-- repeats the label that counts.
--
-- Labels rank by their stated time, or else by their ticket's update time, or else by when they were recorded; but
-- never later than that. A new label outranks an earlier one from the same file, and one from any file or table that
-- stated no time, unless it comes from an export that is known to be older. A label that is exported along with its
-- ticket, and only repeats what an earlier export said, is as old as that.
create function put_labels(
    the_question integer, labels given_label[], the_source text, the_import integer default null,
    is_exported boolean default false, is_settling boolean default false
) returns integer
language plpgsql set search_path = backscore, pg_temp as $$
declare
    settings_seen integer := settings_version();
    c contract;
    is_call boolean := the_source in ('sql', 'page');
    is_for_draw boolean := the_source = 'page';
    news bigint[];
    unscored ticket[];
begin
    select contract.* into c from question q join contract on contract.key = q.contract_key where q.key = the_question;
    -- A file is known by its cases to be a sheet that Backscore wrote, whatever it has been renamed to.
    if the_source like 'file %' and (not is_exported or exists (select from draw where question_key = the_question)) then
        select avg(exists (
                   select from drawn_case k join draw d on d.key = k.draw_key
                   where k.case_key = t.key and d.question_key = the_question offset 0
               )::integer) > 0.5,
               not is_exported and avg(exists (
                   select from label_conflict x where (x.label_set, x.case_key) = (c.label_set, t.key) offset 0
               )::integer) > 0.8
        into is_for_draw, is_settling
        from unnest(labels) l join ticket t on t.case_id = l.case_id collate "C";
    end if;

    with known as materialized (
        select t.key, l.value, l.labeled_at, l.labeled_by, l.as_of,
               case when (earlier.value, earlier.labeled_at) is not distinct from (l.value, l.labeled_at)
                     and earlier.id <> top.id then least(earlier.ranked_at, top.ranked_at - interval '1 microsecond')
                    else greatest(
                        least(coalesce(l.labeled_at, l.as_of), now()),
                        case when top.source not in ('sql', 'page')
                              and (top.labeled_at is null or top.source = the_source)
                              and (l.as_of < case when top.exported then top.as_of else top.recorded_at end) is not true
                             then top.ranked_at end
                    )
               end as ranked_at
        from unnest(labels) l
        join ticket t on t.case_id = l.case_id collate "C"
        left join lateral (
            select * from label_event e
            where (e.case_key, e.label_set) = (t.key, c.label_set) and e.retracted_at is null
            order by e.ranked_at desc, e.id desc limit 1
        ) top on true
        left join lateral (
            select e.value, e.labeled_at from label_event e
            where (e.case_key, e.label_set) = (t.key, c.label_set) and (e.retracted_at is null or e.cleared)
              and (is_exported or e.labeled_by is not distinct from l.labeled_by)
              and case when is_call then e.id = top.id and e.source = the_source
                       when the_source like 'table %' then e.source like 'table %'  -- under whichever name
                       else e.source = the_source end
            order by e.id + 0 desc limit 1  -- not by the index on id, which looks free while the table is empty
        ) last on true
        left join lateral (
            select e.id, e.value, e.labeled_at, e.ranked_at from label_event e
            where (e.case_key, e.label_set) = (t.key, c.label_set) and e.retracted_at is null and e.exported
              and is_exported and top.id is not null
            order by coalesce(e.as_of, e.recorded_at) desc, e.id desc limit 1
        ) earlier on true
        where l.value is distinct from last.value or l.labeled_at <> coalesce(last.labeled_at, '-infinity')
           or (l.value is null and top.source <> the_source) or is_settling
        for key share of t  -- against a `forget` at the same moment
    ), recorded as (
        insert into label_event (case_key, label_set, value, labeled_at, labeled_by, as_of, ranked_at, source,
                                 import_number, exported, answers_draw, settles)
        select key, c.label_set, value, labeled_at, labeled_by, as_of, ranked_at, the_source, the_import, is_exported,
               is_for_draw, is_settling
        from known
        returning case_key, value
    )
    select array_agg(case_key) into news from recorded;
    perform note_write(settings_seen, news);

    unscored := array(
        select t from unnest(news) news (key)
        join ticket t using (key)
        cross join settled(t.key, the_question, c.key, t.first_revision) s
        where not s.settled
    );
    if cardinality(unscored) > 0 then
        perform leave_backlog(the_question, unscored);
        insert into queue (case_key, created_at, question_key, lane, edited)
        select key, created_at, the_question, 'labelled', revision > 1 from unnest(unscored);
    end if;
    return coalesce(cardinality(news), 0);
end $$;
select plan_by_index('put_labels', replan => false);

-- One label from a program or a person, with the checks that a file's labels get on import.
create function record_label(
    case_id text, question text, value text, labeled_at timestamptz, labeller text, source text,
    settles boolean default false
) returns void
language plpgsql set search_path = backscore, pg_temp as $$
declare
    q record;
    truth text;
begin
    case_id := stored_case_id(case_id);
    select key, spellings into q from question where name = record_label.question and active;
    if not found then
        raise exception 'backscore.label: there is no question %. See backscore.progress for their names.',
            quote_nullable(question) using errcode = 'invalid_parameter_value';
    end if;
    -- In a column any other value may mean no. From a program, it is a mistake.
    truth := case when value is not null then read_label(q.spellings - 'otherwise', value) end;
    if value is not null and coalesce(truth, '') = '' then
        raise exception 'backscore.label: % is no label for %. Use one of %, or null to withdraw the label.',
            quote_literal(left(value, 60)), question, q.spellings ->> 'hint' using errcode = 'invalid_parameter_value';
    end if;
    if labeled_at not between '1900-01-01Z' and '9000-01-01Z' then
        raise exception 'backscore.label: labeled_at is not a plausible time.'
            using errcode = 'invalid_parameter_value';
    end if;
    if not exists (select from ticket t where t.case_id = record_label.case_id collate "C") then
        raise exception 'backscore.label: there is no case %. Submit it first.', quote_nullable(left(case_id, 60))
            using errcode = 'invalid_parameter_value';
    end if;
    perform put_labels(q.key, array[new_label(case_id, truth, labeled_at, labeller)], source, is_settling => settles);
end $$;
select plan_by_index('record_label', replan => false);

create function label(
    case_id text, question text, value text, labeled_at timestamptz default null, labeled_by text default null
) returns void
language plpgsql security definer set search_path = backscore, pg_temp as $$
begin
    perform record_label(case_id, question, value, labeled_at, labeled_by, 'sql');
end $$;

comment on function label is 'Records the truth about a case for a question. The newest value counts; null withdraws.';

-- Takes back what one person said on the labelling page, so that what others said counts again. If they last
-- settled the case, only that is taken back.
create function undo_label(case_id text, question text, labeller text) returns boolean
language plpgsql set search_path = backscore, pg_temp as $$
declare
    the_case bigint;
begin
    select key into the_case from ticket t where t.case_id = stored_case_id(undo_label.case_id) collate "C" for key share;
    update label_event e set retracted_at = now()
    from question q join contract c on c.key = q.contract_key
    where q.name = undo_label.question and (e.case_key, e.label_set) = (the_case, c.label_set)
      and (e.source, e.labeled_by) = ('page', labeller) and e.retracted_at is null
      and e.settles >= (
          select own.settles from label_event own
          where (own.case_key, own.label_set, own.source, own.labeled_by) = (the_case, c.label_set, 'page', labeller)
            and own.retracted_at is null
          order by own.id + 0 desc limit 1
      );
    return found;
end $$;
