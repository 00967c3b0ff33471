-- How cases come in. `submit`, `import` and following a table all end in put_cases.

create type incoming_case as (case_id text, fields jsonb, created_at timestamptz, attributes jsonb);

create function incoming_case(
    case_id text, fields jsonb, created_at timestamptz, attributes jsonb, updated_at timestamptz default null
) returns incoming_case language sql immutable parallel safe
return (case_id, fields, created_at, attributes)::incoming_case;

-- Drops these cases' places in the backlog, before they get others. One that a worker is taking just now is left.
create function leave_backlog(the_question integer, cases ticket[]) returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    delete from queue where ctid = any (array(
        select place.ctid from unnest(cases) t
        cross join lateral (
            select ctid from queue w
            where (w.question_key, w.lane, w.created_at, w.case_key) = (the_question, 'backlog', t.created_at, t.key)
            for update skip locked
        ) place
    ));
end $$;

-- Returns whether anything changed.
create function edit_case(incoming incoming_case) returns boolean
language plpgsql set search_path = backscore, pg_temp as $$
declare
    old ticket;
    new ticket;
    first jsonb;
    completed jsonb;
    present jsonb;
    given jsonb := jsonb_strip_nulls(coalesce(incoming.fields, '{}'));
begin
    select * into old from ticket where case_id = incoming.case_id for no key update;
    if not found then
        return false;
    end if;
    new := old;
    select fields into first from revision where (case_key, number) = (old.key, old.first_revision);
    select fields into present from revision where (case_key, number) = (old.key, old.revision);

    -- A case is stored with every field that the settings name, blank if need be. So a field that its first revision
    -- lacks was named only later, and its first value belongs to that revision rather than being an edit.
    -- Nor is it an edit when text comes for a case that had none.
    completed := case when exists (select from jsonb_each_text(first) where trimmed(value) <> '') then given || first
                      else first || given end;
    if completed <> first then
        new.revision := new.revision + 1;
        new.first_revision := new.revision;
        first := completed;
        insert into revision (case_key, number, fields) values (old.key, new.revision, first);
    end if;
    if present || given <> (case when new.revision = old.revision then present else first end) then
        new.revision := new.revision + 1;
        insert into revision (case_key, number, fields) values (old.key, new.revision, present || given);
    end if;
    new.created_at := coalesce(incoming.created_at, old.created_at);
    new.day := new.created_at at time zone (select timezone from installation);
    new.timed := old.timed or incoming.created_at is not null;
    new.attributes := jsonb_strip_nulls(old.attributes || coalesce(incoming.attributes, '{}'));
    if new = old then
        return false;
    end if;

    update ticket
    set (created_at, day, revision, first_revision, timed, attributes)
      = (new.created_at, new.day, new.revision, new.first_revision, new.timed, new.attributes)
    where key = old.key;

    if new.revision = old.revision and new.created_at = old.created_at then
        return true;
    end if;
    perform leave_backlog(q.key, array[old]) from question q;
    insert into queue (case_key, created_at, question_key, lane, edited)
    select new.key, new.created_at, q.key,
           case
               when (new.first_revision <> old.first_revision or new.created_at < (select since from installation))
                and exists (select from label_event where (case_key, label_set) = (new.key, c.label_set))
                   then lane 'labelled'
               -- The edit left this question's text alone: its answer is at hand, so it need not wait its turn.
               when was.settled and before.text = after.text then 'new'
               else lane_for(new.created_at, new.timed)
           end,
           new.revision > 1
    from question q
    join contract c on c.key = q.contract_key
    cross join settled(old.key, q.key, c.key, old.revision) was
    cross join prepared_text(present, c.fields, c.max_chars) before
    cross join prepared_text(present || given, c.fields, c.max_chars) after
    where q.active and (new.revision <> old.revision or not was.settled);
    return true;
end $$;

-- Ids must not repeat within one call. A `live` case comes from `submit`: without a time it has really just been
-- created, and it may lack fields. A file or table gives every field.
create function put_cases(
    cases incoming_case[], live boolean, out added integer, out updated integer, out forgotten integer
)
language plpgsql set search_path = backscore, pg_temp as $$
declare
    salt uuid;
    blank jsonb;
    zone text;
begin
    select id, blank_fields, timezone into salt, blank, zone from installation;
    with unknown as materialized (
        select nextval('ticket_key') as key, c.*
        from unnest(cases) c
        -- One snapshot sees either a case or its tombstone, so a `forget` that commits meanwhile is not undone.
        where not exists (select from ticket t where t.case_id = c.case_id collate "C" offset 0)
          and not ((select exists (select from tombstone))
                   and exists (select from tombstone where id_sha256 = tombstone_for(c.case_id, salt) offset 0))
    ), tickets as (
        insert into ticket (key, created_at, day, timed, case_id, attributes)
        select key, coalesce(created_at, now()), coalesce(created_at, now()) at time zone zone,
               live or created_at is not null, case_id, coalesce(jsonb_strip_nulls(attributes), '{}')
        from unknown
        on conflict (case_id) do nothing
        returning key, created_at, timed
    ), revisions as (
        insert into revision (case_key, number, fields)
        select key, 1, case when live then blank || jsonb_strip_nulls(fields) else fields end from unknown
        where (key in (select key from tickets)) is true  -- "is true" makes it a hashed look-up, whatever the estimate
    ), queued as (
        insert into queue (case_key, created_at, question_key, lane)
        select t.key, t.created_at, q.key, lane_for(t.created_at, t.timed)
        from question q cross join tickets t
        where q.active
    ), counted as (
        insert into running_count (contract_key, change) select 0, count(*) from tickets having count(*) > 0 returning change
    )
    select coalesce((select change from counted), 0), 0, 0 into added, updated, forgotten;
    if added = cardinality(cases) then
        return;
    end if;

    -- Rows that plainly say nothing new are passed over without a lock.
    select count(*) filter (where case
               when t.key is null then false
               when r.fields @> coalesce(c.fields, '{}') and coalesce(c.created_at, t.created_at) = t.created_at
                and jsonb_strip_nulls(t.attributes || coalesce(c.attributes, '{}')) = t.attributes then false
               else edit_case(c)
           end),
           count(*) filter (where t.key is null)
    into updated, forgotten
    from unnest(cases) c
    left join lateral (select * from ticket where case_id = c.case_id collate "C" offset 0) t on true
    left join lateral (select fields from revision where (case_key, number) = (t.key, t.revision) offset 0) r on true;
end $$;
select plan_by_index('put_cases', replan => false);

create function submit(
    case_id text, fields jsonb, created_at timestamptz default null, attributes jsonb default null
) returns text
language plpgsql security definer set search_path = backscore, pg_temp as $$
declare
    result record;
    problem text := case
        when coalesce(case_id, '') = '' then 'case_id is empty. Pass the ticket''s id as text.'
        when octet_length(case_id) > 500 then 'case_id is over 500 bytes. Pass the ticket''s id, not its text.'
        when jsonb_typeof(fields) <> 'object' or fields @? 'strict $.* ? (@.type() == "object" || @.type() == "array")'
            then 'fields must be a flat JSON object, such as {"subject": "...", "body": "..."}.'
        when pg_column_size(fields) > 8 * 1024 * 1024 then 'fields is over 8 MB. Leave out attachments.'
        when jsonb_typeof(attributes) <> 'object' then 'attributes must be a JSON object, such as {"brand": "..."}.'
        when created_at not between '1900-01-01Z' and '9000-01-01Z' then 'created_at is not a plausible time.'
    end;
begin
    if problem is null and fields is null then
        perform from ticket t where t.case_id = submit.case_id collate "C";
        problem := case when not found then 'a new case needs fields.' end;
    end if;
    if problem is not null then
        raise exception 'backscore.submit: %', problem using errcode = 'invalid_parameter_value';
    end if;
    result := put_cases(array[(case_id, fields, created_at, attributes)::incoming_case], true);
    return case 1 when result.added then 'added' when result.updated then 'updated'
                  when result.forgotten then 'forgotten' else 'unchanged' end;
end $$;

comment on function submit is
    'Adds or updates a case inside the caller''s transaction. What is left out is kept; a null attribute is removed. '
    'Returns added, updated, unchanged or forgotten.';
