-- needs: text/plain
-- How cases come in. `submit`, `import` and following a table all end in put_cases.

-- updated_at is when the source last changed the ticket: null if unknown, and infinity for what it holds right now.
create type incoming_case as (
    case_id text, fields jsonb, created_at timestamptz, attributes jsonb, updated_at timestamptz
);

create function incoming_case(
    case_id text, fields jsonb, created_at timestamptz, attributes jsonb, updated_at timestamptz default null
) returns incoming_case language sql immutable parallel safe
return (case_id, fields, created_at, attributes, updated_at)::incoming_case;

create function is_erased(case_id text) returns boolean language sql stable
return exists (select from tombstone where id_sha256 = (select tombstone_for(case_id, id) from installation));

-- Four bytes: enough to know a text again, and too few to single one out from many guesses. White space does not count,
-- because exports differ in their line breaks.
create function fingerprint_for(id_sha256 bytea, text text) returns bytea language sql stable
return substr(sha256(id_sha256 || convert_to(translate(text, E' \t\r\n', ''), 'UTF8')), 1, 4);

create function without_erased_text(the_hash bytea, fields jsonb) returns jsonb
language plpgsql stable set search_path = backscore, pg_temp as $$
begin
    return fields - array(
        select f.key from erased_text e join jsonb_each_text(fields) f on fingerprint = fingerprint_for(the_hash, f.value)
        where e.id_sha256 = the_hash
    );
end $$;
select plan_by_index('without_erased_text', replan => false);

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

-- Takes cases that were just deleted out of every lane, and out of the count.
create function unlist_cases(cases ticket[]) returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    insert into running_count (contract_key, change) values (0, -cardinality(cases));
    perform drop_places(array(select place from unnest(cases) t, question q, places_of(q.key, t.key, t.created_at)));
end $$;
select plan_by_index('unlist_cases', replan => true);

-- Queues a case whose text or time was edited, for each question.
create function queue_edit(old ticket, new ticket, old_fields jsonb, new_fields jsonb) returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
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
    cross join plain_text(old_fields, c.fields, null) before
    cross join plain_text(new_fields, c.fields, null) after
    where q.active and (new.revision <> old.revision or not was.settled);
end $$;

-- Returns updated, unchanged, older or forgotten. A row that is older than the case only fills what the case lacks.
create function edit_case(incoming incoming_case, live boolean) returns text
language plpgsql set search_path = backscore, pg_temp as $$
declare
    settings installation;
    old ticket;
    new ticket;
    is_older boolean;
    changed boolean;
    first jsonb;
    completed jsonb;
    present jsonb;
    given jsonb := jsonb_strip_nulls(coalesce(incoming.fields, '{}'));
begin
    select * into old from ticket where case_id = incoming.case_id for no key update;
    if not found then
        return 'forgotten';
    end if;
    new := old;
    is_older := coalesce(incoming.updated_at < old.updated_at, false);
    select * into settings from installation;
    select fields into first from revision where (case_key, number) = (old.key, old.first_revision);
    select fields into present from revision where (case_key, number) = (old.key, old.revision);
    if is_older then
        given := given - array(select jsonb_object_keys(present));
    end if;
    given := without_erased_text(tombstone_for(old.case_id, settings.id), given);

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
    if incoming.created_at is not null and not (is_older and old.timed) then
        new.created_at := incoming.created_at;
        new.timed := true;
    end if;
    new.attributes := jsonb_strip_nulls(case when is_older then coalesce(incoming.attributes, '{}') || old.attributes
                                             else old.attributes || coalesce(incoming.attributes, '{}') end);
    changed := new is distinct from old;
    if incoming.updated_at is not null or (live and changed) then
        new.updated_at := greatest(old.updated_at, least(incoming.updated_at, now()));
    end if;

    update ticket
    set (created_at, day, revision, first_revision, timed, attributes, updated_at)
      = (new.created_at, new.created_at at time zone settings.timezone, new.revision, new.first_revision, new.timed,
         new.attributes, new.updated_at)
    where key = old.key and new is distinct from old;
    if new.revision <> old.revision or new.created_at <> old.created_at then
        perform queue_edit(old, new, present, present || given), note_write(settings.settings_version, array[old.key]);
    end if;
    return case when changed then 'updated' when is_older then 'older' else 'unchanged' end;
end $$;

-- Fails with a serialization error if one of these ids was erased after the transaction's snapshot was taken. A unique
-- index sees what a snapshot cannot, so a tombstone is laid for each new id and lifted again.
create function refuse_unseen_erasures(cases incoming_case[]) returns void
language plpgsql set search_path = backscore, pg_temp as $$
declare
    laid bytea[];
begin
    with probes as (
        insert into tombstone (id_sha256)
        select tombstone_for(c.case_id, i.id) from unnest(cases) c, installation i
        where not exists (select from ticket t where t.case_id = c.case_id collate "C" offset 0)
        on conflict do nothing
        returning id_sha256
    )
    select array_agg(id_sha256) into laid from probes;
    delete from tombstone where id_sha256 = any (laid);
end $$;

-- Adds the cases that are neither stored nor erased, and returns how many that is.
create function add_cases(cases incoming_case[], live boolean) returns integer
language plpgsql set search_path = backscore, pg_temp as $$
declare
    salt uuid;
    blank jsonb;
    zone text;
    settings_seen integer;
    keys bigint[];
    hashes bytea[];
    erased ticket[] := '{}';
begin
    select id, blank_fields, timezone, settings_version into salt, blank, zone, settings_seen from installation;
    if current_setting('transaction_isolation') in ('repeatable read', 'serializable') then
        perform refuse_unseen_erasures(cases);
    end if;
    with unknown as materialized (
        select nextval('ticket_key') as key, c.*
        from unnest(cases) c
        where not exists (select from ticket t where t.case_id = c.case_id collate "C" offset 0)
          and not ((select exists (select from tombstone))
                   and exists (select from tombstone where id_sha256 = tombstone_for(c.case_id, salt) offset 0))
    ), tickets as (
        insert into ticket (key, created_at, day, timed, case_id, attributes, updated_at)
        select key, coalesce(created_at, now()), coalesce(created_at, now()) at time zone zone,
               live or created_at is not null, case_id, coalesce(jsonb_strip_nulls(attributes), '{}'),
               case when live or updated_at is not null then least(updated_at, now()) end
        from unknown
        on conflict (case_id) do nothing
        returning key, case_id, created_at, timed
    ), revisions as (
        insert into revision (case_key, number, fields)
        select key, 1, case
            when (select exists (select from erased_text))
             and exists (select from erased_text where id_sha256 = tombstone_for(case_id, salt) offset 0)
                then blank || without_erased_text(tombstone_for(case_id, salt), jsonb_strip_nulls(fields))
            when live then blank || jsonb_strip_nulls(fields)
            else fields
        end
        from unknown
        where (key in (select key from tickets)) is true  -- "is true" makes it a hashed look-up, whatever the estimate
    ), queued as (
        insert into queue (case_key, created_at, question_key, lane)
        select t.key, t.created_at, q.key, lane_for(t.created_at, t.timed)
        from question q cross join tickets t
        where q.active
    ), added as (
        select array_agg(key) as case_keys, array_agg(tombstone_for(case_id, salt)) as id_hashes from tickets
    ), counted as (
        insert into running_count (contract_key, change)
        select 0, cardinality(case_keys) from added where case_keys is not null
    ), noted as (
        insert into recent_write (settings_version, case_keys)
        select settings_seen, case_keys from added where case_keys is not null
    )
    select case_keys, id_hashes into keys, hashes from added;

    -- An erasure may have committed while that statement ran, or waited for it. Any later one waits for us.
    if exists (select from tombstone where id_sha256 = any (hashes)) then
        with taken_back as (delete from ticket t where key = any (keys) and is_erased(case_id) returning t)
        select coalesce(array_agg(t), '{}') into erased from taken_back;
        delete from revision where case_key in (select key from unnest(erased));
        perform unlist_cases(erased);
    end if;
    return coalesce(cardinality(keys), 0) - cardinality(erased);
end $$;

-- Ids must not repeat within one call. A `live` case comes from `submit`: without a time it has really just been
-- created, and it may lack fields. A file or table gives every field.
create function put_cases(
    cases incoming_case[], live boolean,
    out added integer, out updated integer, out forgotten integer, out older integer
)
language plpgsql set search_path = backscore, pg_temp as $$
begin
    added := add_cases(cases, live);
    updated := 0;
    forgotten := 0;
    older := 0;
    if added = cardinality(cases) then
        return;
    end if;

    -- Rows that plainly say nothing new are passed over without a lock.
    with edits as materialized (
        select case
                   when t.key is null then 'forgotten'
                   when r.fields @> coalesce(c.fields, '{}') and coalesce(c.created_at, t.created_at) = t.created_at
                    and jsonb_strip_nulls(t.attributes || coalesce(c.attributes, '{}')) = t.attributes
                    and (c.updated_at is null or least(c.updated_at, now()) <= t.updated_at) then 'unchanged'
                   else edit_case(c, live)
               end as outcome
        from unnest(cases) c
        left join lateral (select * from ticket where case_id = c.case_id collate "C" offset 0) t on true
        left join lateral (
            select fields from revision where (case_key, number) = (t.key, t.revision) offset 0
        ) r on true
    )
    select count(*) filter (where outcome = 'updated'), count(*) filter (where outcome = 'forgotten'),
           count(*) filter (where outcome = 'older')
    into updated, forgotten, older
    from edits;
end $$;
select plan_by_index('put_cases', replan => false);
