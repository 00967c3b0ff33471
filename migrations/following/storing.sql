-- Storing the rows that were copied out of a followed table.

-- Seconds since 1970, or milliseconds where seconds would be after the year 5000. Null for a number that is neither.
create function read_epoch(number numeric) returns timestamptz language sql immutable
return case when number between -1e10 and 1e11 then to_timestamp(number)
            when number between 1e11 and 1e15 then to_timestamp(number / 1000) end;

-- Null for text that is no time. Only year first: Postgres would guess the order of day and month.
create function read_time(spelled text) returns timestamptz
language plpgsql stable set search_path = backscore, pg_temp as $$
begin
    return case when spelled ~ '^\s*\d{4}-' then spelled::timestamptz end;
exception when data_exception then
    return null;
end $$;

create function store_source_labels(live source_change[]) returns void
language plpgsql set search_path = backscore, pg_temp as $$
declare
    q record;
    the_source text := (select 'table ' || (settings -> 'source' ->> 'table') from installation);
begin
    for q in
        select question.key, name, spellings, label_set from question join contract c on c.key = contract_key
        where active and live[1].labels ? name
    loop
        perform put_labels(q.key, array(
            select new_label(case_id, truth)
            from unnest(live), read_label(q.spellings, labels ->> q.name) truth
            where truth <> ''
        ), the_source, is_exported => true);
        -- A blank cell takes back what the table said. When the same value returns, as after a rebuild, it gets its old
        -- rank back rather than overriding what others have said since.
        update label_event e
        set cleared = cell.truth is null, retracted_at = case when cell.truth is null then now() end
        from (
            select t.key, read_label(q.spellings, c.labels ->> q.name)
            from unnest(live) c join ticket t on t.case_id = c.case_id collate "C"
        ) cell (case_key, truth)
        where (e.case_key, e.label_set) = (cell.case_key, q.label_set) and e.source like 'table %'
          and case when cell.truth is null then e.retracted_at is null else e.cleared and e.value = cell.truth end;
    end loop;
end $$;

-- Returns how many rows it dealt with. It does nothing once `apply` has changed what is read.
create function store_source_changes(the_reading text, size integer) returns integer
language plpgsql set search_path = backscore, pg_temp as $$
declare
    batch source_change[];
    live source_change[];
    salt uuid := (select id from installation);
begin
    perform from source_state where reading = the_reading for no key update;
    if not found then
        return 0;
    end if;
    with taken as (
        delete from source_change c
        where position = any (array(select position from source_change order by position desc limit size))
        returning c
    )
    select array_agg(c) into batch from taken;
    if batch is null then
        return 0;
    end if;

    -- A row that no longer matches `deleted_when` brings its case back, unless that was forgotten on request.
    live := array(select c from unnest(batch) c where not c.deleted);
    delete from tombstone
    where (select exists (select from tombstone)) and by_source
      and id_sha256 = any (array(select tombstone_for(case_id, salt) from unnest(live)));
    perform put_cases(array(
        select incoming_case(case_id, fields, created_at, attributes, updated_at => 'infinity') from unnest(live)
    ), live => false);
    perform from unnest(batch) c join ticket t on t.case_id = c.case_id collate "C" for key share of t;
    perform store_source_labels(live);

    with cases as materialized (
        select c.*, t.key from unnest(batch) c left join ticket t on t.case_id = c.case_id collate "C"
    ), restored as (
        delete from source_deletion where case_key = any (array(select key from cases where not deleted))
    ), deleted as (
        insert into source_deletion (case_key) select key from cases where deleted and key is not null
        on conflict do nothing
    )
    insert into source_mark (id_hash, row_hash, odd_case, bad_time_case)
    select id_hash(case_id), row_hash,
           case when exists (
               select from question q
               where q.active and labels ? q.name and read_label(q.spellings, labels ->> q.name) = ''
           ) then key end,
           case when has_bad_time and not deleted then key end
    from cases
    on conflict (id_hash) do update
    set row_hash = excluded.row_hash, odd_case = excluded.odd_case, bad_time_case = excluded.bad_time_case;

    -- There is nothing to lose for a row whose case is not stored, so it is kept out at once.
    perform erase_cases(array_agg(c.case_id), is_by_source => true)
    from unnest(batch) c
    where c.deleted and not exists (select from ticket t where t.case_id = c.case_id collate "C" offset 0)
    having count(*) > 0;
    return cardinality(batch);
end $$;
select plan_by_index('store_source_changes', replan => true);
