-- needs: scoring/servers
-- What the scheduler does every second, and how the processes show that they are alive.

create view live_process as
select name, role from process where seen_at > now() - interval '15 seconds';

create function heartbeat(the_name text, the_role text) returns void language sql
begin atomic
    insert into process (name, role, seen_at) values (the_name, the_role, now())
    on conflict (name) do update set seen_at = now();
end;

-- Tidies up, and says how many wake-ups of each role there is work for.
create function tick() returns table (role text, wanted bigint)
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    perform requeue_claims();
    perform catch_up();
    delete from process where seen_at < now() - interval '1 hour';

    if (select count(*) > count(distinct contract_key) from (select * from running_count limit 20000) oldest) then
        with parts as (
            delete from running_count where ctid = any (array(select ctid from running_count limit 20000)) returning *
        )
        insert into running_count (contract_key, change) select contract_key, sum(change) from parts group by 1;
    end if;

    perform advance_wanted_refits();
    return query
    select 'scoring', count(*) from useful_slot
    union all select 'refit', 1 where exists (select from due_refit)
    union all select 'follow', 1 from source_state
    union all select 'learn', 1 from due_learning
    union all select 'notify', 1 where exists (select from due_notify);
end $$;
select plan_by_index('tick', replan => false);

create view process_health (component, name, ok, state, reason, at) as
with alive as (
    select role, count(*) filter (where name in (select name from live_process)) as processes, max(seen_at) as seen_at
    from process group by role
)
select 'scheduler' as component, 'scheduler' as name, coalesce(a.processes, 0) > 0 as ok,
       case when a.processes > 0 then 'running' else 'stopped' end as state,
       case when coalesce(a.processes, 0) = 0
            then 'No tick has arrived. Start `backscore run` or `backscore scheduler`, and check Redis.' end as reason,
       a.seen_at as at
from installation left join alive a on a.role = 'tick'
union all
select 'workers', 'scoring', n.processes > 0,
       case when n.processes = 0 then 'stopped' when n.processes < n.slots then 'short' else 'running' end,
       case when n.processes = 0 then 'No scoring process is alive. Start `backscore run` or `backscore worker`.'
            when n.processes < n.slots then format(
                'Fewer scoring processes (%s) than slots (%s). Start another `backscore worker`.', n.processes, n.slots
            ) end,
       a.seen_at
from installation left join alive a on a.role = 'scoring'
cross join lateral (
    select coalesce(a.processes, 0), (select count(*) from slot_in_use)
) n (processes, slots);
