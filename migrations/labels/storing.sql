-- needs: text/plain
-- How labels come in. `label`, `import` and following a table all end in put_labels.

create view current_label as
select * from (
    select distinct on (label_set, case_key) label_set, case_key, value, labeled_at, recorded_at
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

create type incoming_label as (case_id text, value text, labeled_at timestamptz);

-- Returns how many labels were recorded. A file or a table repeats all that it knows on each reading, so its label is
-- news only when it differs from what that source said last. A call to `label` is news unless it repeats the one that
-- counts.
--
-- Labels rank by their stated time, or else by when they were recorded. But a new label always outranks an earlier one
-- from the same file, and one from any file or table that stated no time, since when that was given is not known.
-- A label that is exported along with its ticket, and only repeats what an earlier export said, is as old as that.
create function put_labels(
    the_question integer, labels incoming_label[], the_source text, the_import integer default null,
    is_exported boolean default false
) returns integer
language plpgsql set search_path = backscore, pg_temp as $$
declare
    c contract;
    news bigint[];
    unscored ticket[];
begin
    select contract.* into c from question q join contract on contract.key = q.contract_key where q.key = the_question;
    with known as materialized (
        select t.key, l.value, l.labeled_at,
               case when (earlier.value, earlier.labeled_at) is not distinct from (l.value, l.labeled_at)
                     and earlier.id <> top.id then least(earlier.ranked_at, top.ranked_at - interval '1 microsecond')
                    else greatest(
                        coalesce(l.labeled_at, now()),
                        case when top.source <> 'sql' and (top.labeled_at is null or top.source = the_source)
                             then top.ranked_at end
                    )
               end as ranked_at
        from unnest(labels) l
        join ticket t on t.case_id = l.case_id collate "C"
        left join lateral (
            select e.id, e.source, e.labeled_at, e.ranked_at from label_event e
            where (e.case_key, e.label_set) = (t.key, c.label_set) and e.retracted_at is null
            order by e.ranked_at desc, e.id desc limit 1
        ) top on true
        left join lateral (
            select e.value, e.labeled_at from label_event e
            where (e.case_key, e.label_set) = (t.key, c.label_set) and (e.retracted_at is null or e.cleared)
              and case when the_source = 'sql' then e.id = top.id and e.source = 'sql'
                       when the_source like 'table %' then e.source like 'table %'  -- under whichever name
                       else e.source = the_source end
            order by e.id desc limit 1
        ) last on true
        left join lateral (
            select e.id, e.value, e.labeled_at, e.ranked_at from label_event e
            where (e.case_key, e.label_set) = (t.key, c.label_set) and e.retracted_at is null and e.exported
              and is_exported and top.id is not null
            order by e.id desc limit 1
        ) earlier on true
        where l.value is distinct from last.value or l.labeled_at <> coalesce(last.labeled_at, '-infinity')
           or (l.value is null and top.source <> the_source)
        for key share of t  -- against a `forget` at the same moment
    ), recorded as (
        insert into label_event (case_key, label_set, value, labeled_at, ranked_at, source, import_number, exported)
        select key, c.label_set, value, labeled_at, ranked_at, the_source, the_import, is_exported from known
        returning case_key, value
    )
    select array_agg(case_key) into news from recorded;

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

create function label(case_id text, question text, value text, labeled_at timestamptz default null)
returns void
language plpgsql security definer set search_path = backscore, pg_temp as $$
declare
    q record;
    truth text;
begin
    select key, spellings into q from backscore.question where name = label.question and active;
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
    if not exists (select from ticket t where t.case_id = label.case_id collate "C") then
        raise exception 'backscore.label: there is no case %. Submit it first.', quote_nullable(left(case_id, 60))
            using errcode = 'invalid_parameter_value';
    end if;
    perform put_labels(q.key, array[(case_id, truth, labeled_at)::incoming_label], 'sql');
end $$;

comment on function label is 'Records the truth about a case for a question. The newest value counts; null withdraws.';
select plan_by_index('label', replan => false);
