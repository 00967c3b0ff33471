-- Heartbeats, the tick, and which processes are wanted.

-- name: alive_on_host
select exists (select from backscore.live_process where role = %(role)s and starts_with(name, %(host)s));

-- name: installation_id
select id from backscore.installation;

-- name: count_slots
select count(*) from backscore.slot_in_use;

-- name: scheduler_roles
-- Those that these settings need a process for.
select unnest(array['tick', 'refit'])
union all select 'follow' from backscore.source_state
union all select 'learn' from backscore.installation
where jsonb_path_exists(settings::jsonb, '$.questions.*.learn ? (@ == true)') or exists (select from backscore.due_learning)
union all select 'notify' from backscore.installation
where json_typeof(settings -> 'notify') = 'object' or exists (select from backscore.due_notify);

-- name: heartbeat
select backscore.heartbeat(%(name)s, %(role)s);

-- name: leave
delete from backscore.process where name = %(name)s;

-- name: useful_slots
select count(*) from backscore.useful_slot;

-- name: tick
select * from backscore.tick();
