-- Storing the servers and their slots.

-- name: unlist
update backscore.server set listed = false where url <> all (%(urls)s);

-- name: list
insert into backscore.server (url) select unnest(%(urls)s::text[])
on conflict (url) do update set listed = true, state = 'unchecked', reason = null where not server.listed;

-- name: add_slots
insert into backscore.slot (server_key, number) select key, generate_series(1, %(count)s) from backscore.server
on conflict do nothing;

-- name: retire_slots
update backscore.slot set retired = number > %(count)s where retired <> (number > %(count)s);

-- name: connection_limit
select least(
           current_setting('max_connections')::integer - current_setting('superuser_reserved_connections')::integer,
           (select nullif(rolconnlimit, -1) from pg_roles where rolname = session_user),
           (select nullif(datconnlimit, -1) from pg_database where datname = current_database())
       ) as connections,
       (select count(*) from backscore.slot_in_use) as slots,
       pg_backend_pid() as process_id;

-- name: distrust
select backscore.distrust_servers();

-- name: leave_model
select backscore.leave_model(%(unchanged)s);
