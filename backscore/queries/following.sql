-- Following a user's table. Names in braces are filled in with its columns.

-- name: try_lock
select pg_try_advisory_xact_lock(hashtext('backscore'), 3);

-- name: lock
select pg_advisory_xact_lock(hashtext('backscore'), 3);

-- name: state
select *, now() as began_at, extract(epoch from now() - followed_at)::float8 as since_pass,
       extract(epoch from now() - glanced_at)::float8 as since_glance,
       extract(epoch from now() - swept_at)::float8 as since_sweep
from backscore.source_state;

-- name: record_pass
update backscore.source_state set followed_at = now(), problem = %(problem)s where reading = %(reading)s;

-- name: drop_changes
delete from backscore.source_change;

-- name: store_changes
select backscore.store_source_changes(%(reading)s, 2000);

-- name: review_deletions
select backscore.review_source_deletions(%(reading)s, %(agreed)s);

-- name: erase_deletions
select backscore.erase_source_deletions(%(reading)s, %(size)s);

-- name: record_look
update backscore.source_state
set activity = %(activity)s, watermark = coalesce(%(watermark)s, case when not %(sweep)s then watermark end),
    followed_at = now(), problem = null,
    glanced_at = now(), glance_seconds = case when %(sweep)s then glance_seconds else %(seconds)s end,
    swept_activity = case when %(sweep)s then %(activity)s else swept_activity end,
    swept_at = case when %(sweep)s then %(began_at)s else swept_at end,
    sweep_seconds = case when %(sweep)s then %(seconds)s else sweep_seconds end
where reading = %(reading)s;

-- name: drop_unusable
-- Two rows with one id would take turns at being the case's text, and be scored again at each turn.
with repeated as materialized (
    select {id} as case_id from {table}
    where {id} in (select case_id from backscore.source_change)
    group by 1 having count(*) > 1
), dropped as (
    delete from backscore.source_change
    where case_id in (select case_id from repeated)
       or octet_length(case_id) > 2000 or pg_column_size(fields) > 8 * 1024 * 1024
    returning case_id
)
select left(case_id, 40), case when case_id in (select case_id from repeated)
    then 'has several rows; follow a view with one row a ticket' else 'is too large' end
from dropped, backscore.installation i
where not exists (select from backscore.tombstone where id_sha256 = backscore.tombstone_for(case_id, i.id));

-- name: copy_changes
-- The text of a deleted or forgotten case is not copied.
with copied as (
    insert into backscore.source_change
        (row_hash, created_at, has_bad_time, deleted, case_id, fields, attributes, labels)
    select row_hash, plausible, states_time is true and plausible is null, gone, case_id,
           case when gone then jsonb_build_object() else fields end,
           case when gone then jsonb_build_object() else attributes end,
           case when gone then jsonb_build_object() else labels end
    from (
        select {row_hash}, {columns} from {table}
        where {recent} and {id} <> '' and not exists (
            select from backscore.source_mark as known (backscore_id, backscore_row)
            where backscore_id = backscore.id_hash({id}) and backscore_row = {row_hash}
        )
        offset 0
    ) changed (row_hash, created_at, states_time, deleted, case_id, fields, attributes, labels)
    cross join lateral (
        select case when created_at between '1900-01-01Z' and '9000-01-01Z' then created_at end,
               deleted or ((select exists (select from backscore.tombstone)) and exists (
                   select from backscore.tombstone
                   where id_sha256 = backscore.tombstone_for(case_id, (select id from backscore.installation))
                     and not by_source
                   offset 0
               ))
        offset 0
    ) judged (plausible, gone)
    returning 1
)
select count(*), {newest} from copied;

-- name: has_rows
select exists (select from {table});

-- name: no_rows
select from {table} limit 0;

-- name: refuse_row_security
-- From here on, a query that a policy would filter fails. Unlike row_security_active, this holds through views too.
select set_config('row_security', 'off', true);

-- name: session
select set_config('timezone', %(zone)s, true), set_config('datestyle', 'ISO', true),
       set_config('lock_timeout', %(patience)s, true), set_config('work_mem', '128MB', true),
       set_config('jit', 'off', true);

-- name: record_skipped
update backscore.source_state set skipped = %(notice)s, skipped_rows = %(rows)s;

-- name: reader_pid
select pg_backend_pid();

-- name: give_way
select pg_cancel_backend(%(reader)s)
where exists (select from pg_locks where not granted and %(reader)s = any (pg_blocking_pids(pid)));

-- name: find_table
select c.oid, n.nspname, c.relname from pg_class c join pg_namespace n on n.oid = c.relnamespace
where c.oid = to_regclass(%(name)s);

-- name: column_types
select attname, format_type(atttypid, null) from pg_attribute
where attrelid = %(oid)s and attnum > 0 and not attisdropped;

-- name: count_deleted
select count(*) from backscore.ticket where case_id in (select {id} collate "C" from {table} where {deleted});

-- name: activity
with recursive under (oid) as (
    select %(oid)s::oid
    union
    select next.oid from under cross join lateral (
        select inhrelid from pg_inherits where inhparent = under.oid
        union all
        select d.refobjid from pg_rewrite r
        join pg_depend d
          on (d.classid, d.objid, d.refclassid) = ('pg_rewrite'::regclass, r.oid, 'pg_class'::regclass)
        where r.ev_class = under.oid
    ) next (oid)
)
-- A function in a view may read anything, so like a foreign table it hides writes from us.
select case when current_setting('track_counts')::boolean and not bool_or(c.relkind = 'f' or exists (
                select from pg_rewrite r join pg_depend d on (d.classid, d.objid) = ('pg_rewrite'::regclass, r.oid)
                where r.ev_class = c.oid and d.refclassid = 'pg_proc'::regclass
            ))
            then md5(string_agg(concat_ws(
                ' ', oid, pg_relation_filenode(oid), (select xmin from pg_rewrite where ev_class = c.oid limit 1),
                pg_stat_get_tuples_inserted(oid), pg_stat_get_tuples_updated(oid), pg_stat_get_tuples_deleted(oid)
            ), ',' order by oid)) end,
       bool_or(c.relrowsecurity) and bool_or(c.reltuples > 0 or pg_stat_get_live_tuples(oid) > 0)
from under join pg_class c using (oid);

-- name: count_strangers
-- Another ticket has another text and, where both have times, was created on another day.
select case when count(*) filter (where is_other) > greatest(2, count(*) / 2) then count(*) filter (where is_other) else 0 end
from (
    select not r.fields @> theirs.fields
           and coalesce(not t.timed or t.created_at not between theirs.created_at - interval '1 day'
                                                            and theirs.created_at + interval '1 day', true) as is_other
    from (select {columns} from {table}) theirs (created_at, states_time, deleted, case_id, fields)
    join backscore.ticket t on t.case_id = theirs.case_id collate "C"
    join backscore.revision r on (r.case_key, r.number) = (t.key, t.revision)
    limit 1000
) shared;
