-- Following a user's table. Names in braces are filled in with its columns.

-- name: try_lock
select pg_try_advisory_xact_lock(hashtext('backscore'), 3);

-- name: state
select *, now() as began_at, extract(epoch from now() - followed_at)::float8 as since_pass,
       extract(epoch from now() - glanced_at)::float8 as since_glance,
       extract(epoch from now() - swept_at)::float8 as since_sweep
from backscore.source_state;

-- name: record_pass
update backscore.source_state set followed_at = now(), problem = %(problem)s;

-- name: drop_changes
delete from backscore.source_change;

-- name: store_changes
select backscore.store_source_changes(%(reading)s, 2000);

-- name: record_progress
update backscore.source_state set followed_at = now();

-- name: record_look
update backscore.source_state
set activity = %(activity)s, watermark = coalesce(%(watermark)s, case when not %(sweep)s then watermark end),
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
)
delete from backscore.source_change
where case_id in (select case_id from repeated)
   or octet_length(case_id) > 2000 or pg_column_size(fields) > 8 * 1024 * 1024
returning left(case_id, 40), case when case_id in (select case_id from repeated)
    then 'has several rows; follow a view with one row a ticket' else 'is too large' end;

-- name: copy_changes
with copied as (
    insert into backscore.source_change (row_hash, created_at, deleted, case_id, fields, attributes, labels)
    select {row_hash}, {columns} from {table}
    where {recent} and {id} <> '' and not exists (
        select from backscore.source_mark as known (backscore_id, backscore_row)
        where backscore_id = backscore.id_hash({id}) and backscore_row = {row_hash}
    )
    returning 1
)
select count(*), {newest} from copied;

-- name: session
select set_config('timezone', %(zone)s, true), set_config('datestyle', 'ISO', true),
       set_config('lock_timeout', '200ms', true), set_config('work_mem', '128MB', true),
       set_config('jit', 'off', true);

-- name: record_skipped
update backscore.source_state set skipped = %(notice)s;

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
select count(*) from backscore.ticket where case_id in (select {} from {} where {});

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
select md5(string_agg(concat_ws(
    ' ', oid, pg_relation_filenode(oid), (select xmin from pg_rewrite where ev_class = under.oid limit 1),
    pg_stat_get_tuples_inserted(oid), pg_stat_get_tuples_updated(oid), pg_stat_get_tuples_deleted(oid)
), ',' order by oid))
from under;
