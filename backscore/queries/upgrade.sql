-- Upgrading the schema. Most of these give statements, which the caller then runs.

-- name: server
select current_setting('server_version_num')::integer as number, current_setting('server_version') as version,
       current_setting('server_encoding') as encoding;

-- name: lock
select pg_advisory_xact_lock(hashtext('backscore'), 0);

-- name: routines_sha256
select routines_sha256 from backscore.installation;

-- name: names
select routine_names from backscore.installation;

-- name: begin
-- While we wait for a lock, every later dashboard query waits behind us.
set local lock_timeout = '2s';
set local statement_timeout = 0;
set local search_path = backscore, pg_temp;
do $$
begin
    if to_regnamespace('backscore') is null then
        create schema backscore;
    end if;
end $$;

-- name: empty_public_views
select format(
    'create or replace view %%I as select %%s where false', c.relname,
    string_agg(format(
        'null::%%s %%s as %%I', format_type(a.atttypid, a.atttypmod),
        'collate ' || nullif(a.attcollation, 0)::regcollation, a.attname
    ), ', ' order by a.attnum)
)
from pg_class c join pg_attribute a on a.attrelid = c.oid and a.attnum > 0
where c.relnamespace = 'backscore'::regnamespace and c.relname = any (%(names)s)
group by c.relname;

-- name: retire_public_functions
-- A retired function is called NAME_retired_NUMBER. One may be left from an earlier upgrade.
select format(
    'create or replace function %%I(%%s) returns %%s language plpgsql as ''begin end'';',
    proname, pg_get_function_arguments(oid), pg_get_function_result(oid)
) || case when proname = any (%(names)s)
          then format('alter function %%s rename to %%I', oid::regprocedure, proname || '_retired_' || oid) else '' end
from pg_proc
where pronamespace = 'backscore'::regnamespace and regexp_replace(proname, '_retired_\d+$', '') = any (%(names)s);

-- name: drop_internal
-- Each goes after all that depend on it, however indirectly.
with recursive ours (oid, statement) as (
    select oid, format('drop %%s %%I', case relkind when 'v' then 'view' else 'type' end, relname)
    from pg_class where relnamespace = 'backscore'::regnamespace and relkind in ('v', 'c') and relname = any (%(names)s)
    union all
    select oid, format('drop routine %%s', oid::regprocedure)
    from pg_proc where pronamespace = 'backscore'::regnamespace and proname = any (%(names)s)
    union all
    select t.oid, format('drop trigger %%I on %%s', t.tgname, t.tgrelid::regclass)
    from pg_trigger t join pg_proc p on p.oid = t.tgfoid
    where p.pronamespace = 'backscore'::regnamespace and p.proname = any (%(names)s)
), dependency (dependent, needed) as (
    select coalesce(r.ev_class, d.objid), coalesce(nullif(coalesce(element.typrelid, t.typrelid), 0), d.refobjid)
    from pg_depend d
    left join pg_rewrite r on (d.classid, d.objid) = ('pg_rewrite'::regclass, r.oid)
    left join pg_type t on (d.refclassid, d.refobjid) = ('pg_type'::regclass, t.oid)
    left join pg_type element on element.oid = t.typelem
    where d.deptype = 'n' and coalesce(r.ev_class, d.objid) in (select oid from ours)
), depth (oid, depth) as (
    select oid, 0 from ours
    union
    select needed, depth + 1 from depth join dependency on dependent = oid and needed <> dependent
)
select statement from ours join depth using (oid) group by statement order by max(depth);

-- name: restore_public_functions
select case
    when (pg_get_function_arguments(old.oid), pg_get_function_result(old.oid))
       = (pg_get_function_arguments(new.oid), pg_get_function_result(new.oid))
    then format(
        'drop function %%s; alter function %%s rename to %%I; %%s; comment on function %%I is %%L',
        new.oid::regprocedure, old.oid::regprocedure, new.proname, pg_get_functiondef(new.oid), new.proname,
        obj_description(new.oid, 'pg_proc')
    )
    else concat(
        (select string_agg(format('grant execute on function %%s to %%s;', new.oid::regprocedure, grantee::regrole), '')
         from aclexplode(old.proacl) where grantee not in (0, old.proowner)),
        case when exists (select from pg_depend where (refclassid, refobjid) = ('pg_proc'::regclass, old.oid))
        then format(
            'create or replace function %%1$I(%%2$s) returns %%3$s language sql %%4$s '
            'set search_path = backscore, pg_temp as %%5$L; comment on function %%1$I is null',
            old.proname, pg_get_function_arguments(old.oid), pg_get_function_result(old.oid),
            case new.provolatile when 's' then 'stable' else '' end,
            format(
                'select %%s from backscore.%%I(%%s) present',
                coalesce((select string_agg(format('present.%%I', name), ', ' order by position)
                          from unnest(old.proargnames, old.proargmodes) with ordinality argument (name, mode, position)
                          where mode = 't'), '*'),
                new.proname, (select string_agg('$' || number, ', ') from generate_series(1, old.pronargs) number)
            )
        )
        else format('drop function %%s', old.oid::regprocedure) end
    )
end
from pg_proc old
join pg_proc new on new.pronamespace = old.pronamespace and new.proname = substring(old.proname, '^(.*)_retired_\d+$')
where old.pronamespace = 'backscore'::regnamespace;

-- name: finish
do $$
declare
    routine regprocedure;
begin
    -- Compiling a query would take longer than any of these functions runs.
    for routine in
        select p.oid from pg_proc p join pg_language l on l.oid = p.prolang
        where p.pronamespace = 'backscore'::regnamespace and l.lanname = 'plpgsql'
    loop
        execute format('alter function %s set jit = off', routine);
    end loop;
end $$;
revoke all on all functions in schema backscore from public;

-- name: record
update backscore.installation set routines_sha256 = %(sha)s, version = %(version)s, routine_names = %(names)s;
