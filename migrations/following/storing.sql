-- Storing the rows that were copied out of a followed table.

-- Returns how many rows it dealt with. It does nothing once `apply` has changed what is read.
create function store_source_changes(the_reading text, size integer) returns integer
language plpgsql set search_path = backscore, pg_temp as $$
declare
    batch source_change[];
    live source_change[];
    q record;
    the_source text := (select 'table ' || (settings -> 'source' ->> 'table') from installation);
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

    live := array(select c from unnest(batch) c where not c.deleted);
    perform put_cases(array(
        select (case_id, fields, case when created_at between '1900-01-01Z' and '9000-01-01Z' then created_at end,
                attributes)::incoming_case
        from unnest(live)
    ), live => false);

    for q in
        select question.key, name, spellings, label_set from question join contract c on c.key = contract_key
        where active and batch[1].labels ? name
    loop
        perform put_labels(q.key, array(
            select (case_id, truth, null)::incoming_label
            from unnest(live), read_label(q.spellings, labels ->> q.name) truth
            where truth <> ''
        ), the_source, is_exported => true);
        -- A blank cell takes back what the table said. When the same value returns, as after a rebuild, it gets its old
        -- rank back rather than overriding what others have said since.
        update label_event e set cleared = cell.truth is null, retracted_at = case when cell.truth is null then now() end
        from (
            select t.key, read_label(q.spellings, c.labels ->> q.name)
            from unnest(live) c join ticket t on t.case_id = c.case_id collate "C"
        ) cell (case_key, truth)
        where (e.case_key, e.label_set) = (cell.case_key, q.label_set) and e.source like 'table %'
          and case when cell.truth is null then e.retracted_at is null else e.cleared and e.value = cell.truth end;
    end loop;

    insert into source_mark (id_hash, row_hash, odd_case)
    select id_hash(c.case_id), c.row_hash, (
        select t.key from question asked, ticket t
        where asked.active and read_label(asked.spellings, c.labels ->> asked.name) = '' and c.labels ? asked.name
          and t.case_id = c.case_id collate "C"
        limit 1
    )
    from unnest(batch) c
    on conflict (id_hash) do update set row_hash = excluded.row_hash, odd_case = excluded.odd_case;

    -- Last, because it holds up scoring until this commits. Without a tombstone, so that a restored row comes back.
    perform erase_cases(array_agg(c.case_id))
    from unnest(batch) c join ticket t on t.case_id = c.case_id collate "C"
    where c.deleted
    having count(*) > 0;
    return cardinality(batch);
end $$;
select plan_by_index('store_source_changes', replan => true);

create view source_health (component, name, ok, state, reason, at) as
select 'source', i.settings -> 'source' ->> 'table', s.problem is null and not late,
       case when s.problem is not null then 'unreadable' when late then 'late' else 'following' end,
       case when s.problem is not null then s.problem
            when late then 'The table was not followed for five minutes. See the scheduler''s log.'
            -- Without the label itself, which readers may not see.
            else coalesce(s.skipped, (
                select format('The label of case %L has a spelling that `labels` does not list, so it was passed over.',
                              left(case_id, 40))
                from ticket where key = (select min(odd_case) from source_mark)
            )) end,
       s.followed_at
from installation i left join source_state s on true
cross join lateral (select coalesce(s.followed_at < now() - interval '5 minutes', false)) rule (late)
where json_typeof(i.settings -> 'source') = 'object';
