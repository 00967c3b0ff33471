-- needs: cases/storing
-- Erasing cases, or their earlier revisions. Maps and releases hold only sums and stay.
--
-- Whoever writes a row about a case holds that case's ticket row, a share of the erasure lock, or the scoring lock.
-- Erasure takes all three in that order, and only then looks for rows, so it finds every one.

-- Our tables that have this column, the newest first: a table that refers to another was made after it.
create function tables_with_column(column_name name) returns setof text
language plpgsql stable set search_path = backscore, pg_temp as $$
begin
    return query
    select c.relname::text
    from pg_depend d  -- which has an index to find a schema's tables, however many others the database holds
    join pg_class c on (d.classid, d.objid) = ('pg_class'::regclass, c.oid)
    join pg_attribute a on (a.attrelid, a.attname) = (c.oid, column_name)
    where (d.refclassid, d.refobjid) = ('pg_namespace'::regclass, to_regnamespace('backscore')) and c.relkind = 'r'
    order by c.oid desc;
end $$;

-- The tables that erasure clears, each with its column of revision numbers if it has one. A table joins them by
-- having a column case_key. The queue has no index on that, and is cleared by unlist_cases.
create view table_about_cases as
select name, case when name = 'revision' then 'number'
                  when name = any (array(select tables_with_column('revision'))) then 'revision' end as revision_column
from tables_with_column('case_key') name
where name <> 'queue';

create function require_fresh_snapshots() returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    if current_setting('transaction_isolation') in ('repeatable read', 'serializable') then
        raise exception 'backscore: erasing needs READ COMMITTED, or it would miss what others have just stored. '
                        'Start with BEGIN ISOLATION LEVEL READ COMMITTED.'
            using errcode = 'invalid_transaction_state';
    end if;
end $$;

-- Removes the rows about the revisions before `kept`, or all rows when that is null, and the answers that only they
-- used. Returns the counts. Without its claim, an answer that is in flight will not be stored.
create function erase_rows(keys bigint[], kept integer) returns jsonb
language plpgsql set search_path = backscore, pg_temp as $$
declare
    t record;
    rows bigint;
    counts jsonb := '{}';
    used bigint[];
begin
    perform lock_erasure(shared => false), lock_scoring();
    used := array(select answer_id from score where case_key = any (keys));
    for t in select * from table_about_cases where kept is null or revision_column is not null loop
        execute format('delete from %I where case_key = any ($1)', t.name)
                || case when kept is null then '' else format(' and %I < $2', t.revision_column) end
        using keys, kept;
        get diagnostics rows = row_count;
        counts := counts || jsonb_build_object(t.name, rows);
    end loop;
    delete from answer a where a.id = any (used) and not exists (select from score s where s.answer_id = a.id offset 0);
    get diagnostics rows = row_count;
    -- No signatures are stored, but the key is part of what `forget` has promised to return.
    return jsonb_strip_nulls(jsonb_build_object(
        'revisions', counts -> 'revision', 'labels', counts -> 'label_event', 'scores', counts -> 'score',
        'answers', rows, 'signatures', 0
    ));
end $$;
select plan_by_index('erase_rows', replan => true);

-- Erases these cases, stored or not, and keeps them out. Scoring waits from near its end until the commit, so callers
-- pass at most a few hundred ids.
create function erase_cases(ids text[], is_by_source boolean) returns jsonb
language plpgsql set search_path = backscore, pg_temp as $$
declare
    gone ticket[];
    keys bigint[];
    removed jsonb;
begin
    perform require_fresh_snapshots();
    insert into tombstone (id_sha256, by_source)
    select distinct tombstone_for(case_id, i.id), is_by_source from installation i, unnest(ids) case_id order by 1
    on conflict (id_sha256) do update set by_source = false where not is_by_source;
    if not is_by_source then
        delete from source_change where ctid = any (array(
            select ctid from source_change where case_id = any (ids) for update skip locked
        ));
    end if;

    -- A case that is still being added has no row to lock. A placeholder with its id makes us wait for that writer, and
    -- makes a later one wait for us and then find the tombstone.
    insert into ticket (key, created_at, day, timed, case_id, attributes)
    select -nextval('ticket_key'), now(), now(), false, case_id, '{}' from unnest(ids) case_id
    where octet_length(case_id) <= 2000  -- no longer id can be stored
    on conflict (case_id) do nothing;
    with deleted as (delete from ticket t where t.case_id = any (ids collate "C") returning t)
    select array_agg(t), array_agg((t).key) into gone, keys from deleted where (t).key > 0;
    if not is_by_source then  -- its tombstone now keeps all text out for good
        delete from erased_text
        where id_sha256 = any (array(select tombstone_for(case_id, i.id) from installation i, unnest(ids) case_id));
    end if;
    if gone is null then
        return '{"cases": 0, "revisions": 0, "labels": 0, "scores": 0, "answers": 0, "signatures": 0}';
    end if;

    update source_mark set odd_case = null, bad_time_case = null where id_hash in (select id_hash(unnest(ids)));
    removed := erase_rows(keys, null);
    perform unlist_cases(gone);
    return removed || jsonb_build_object('cases', cardinality(gone));
end $$;
select plan_by_index('erase_cases', replan => true);

create function forget(case_id text) returns jsonb
language plpgsql strict security definer set search_path = backscore, pg_temp as $$
begin
    return erase_cases(array[stored_case_id(case_id)], is_by_source => false);
end $$;

comment on function forget is
    'Erases a case and keeps it from coming back. Returns what was removed. Scoring waits until the caller commits.';

-- A field that no question reads is not kept up to date by any source, so it counts as earlier text too.
create function forget_earlier_revisions(case_id text) returns jsonb
language plpgsql strict security definer set search_path = backscore, pg_temp as $$
declare
    the_id text := stored_case_id(case_id);
    the_hash bytea := tombstone_for(the_id, (select id from installation));
    t ticket;
    unnamed text[];
    kept jsonb;
    removed jsonb;
begin
    perform require_fresh_snapshots();
    select * into t from ticket where ticket.case_id = the_id collate "C" for update;
    if not found then
        raise exception 'backscore.forget_earlier_revisions: there is no case %.', quote_literal(left(case_id, 60))
            using errcode = 'invalid_parameter_value';
    end if;
    select fields into kept from revision where (case_key, number) = (t.key, t.revision);
    unnamed := array(select name from installation, jsonb_object_keys(kept) name where not blank_fields ? name);
    kept := kept - unnamed;

    insert into erased_text (id_sha256, fingerprint)
    select the_hash, fingerprint_for(the_hash, earlier.value) from revision r, jsonb_each_text(r.fields) earlier
    where r.case_key = t.key and trimmed(earlier.value) <> ''
    except
    select the_hash, fingerprint_for(the_hash, value) from jsonb_each_text(kept)
    on conflict do nothing;

    -- What is kept becomes a revision of its own, which takes over the scores that read none of the other fields.
    if unnamed <> '{}' then
        t.revision := t.revision + 1;
        insert into revision (case_key, number, fields) values (t.key, t.revision, kept);
        perform lock_erasure(shared => false), lock_scoring();
        update score set revision = t.revision
        where (case_key, revision) = (t.key, t.revision - 1)
          and contract_key in (select key from contract where not fields && unnamed);
    end if;
    update ticket set revision = t.revision, first_revision = t.revision, updated_at = coalesce(updated_at, now())
    where key = t.key;
    removed := erase_rows(array[t.key], t.revision);
    perform queue_missing(key, array[t.key]) from question where active;
    return removed;
end $$;

comment on function forget_earlier_revisions is
    'Erases all but the present text of the fields that questions read, for a ticket that was redacted at its source.';
