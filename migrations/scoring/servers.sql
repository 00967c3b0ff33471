-- needs: scoring/queue
-- Slots, which hold the concurrency limit, and what each server needs next.

create view live_lease as
select lease, server_key, checking from slot where expires_at > clock_timestamp();

create view slot_in_use as
select s.* from slot k join server s on s.key = k.server_key where s.listed and not k.retired;

-- A server is checked after an outage, when the work runs out, on request, and every three minutes while there is work.
create view server_need as
select s.key, s.url, s.seconds_per_answer,
       case
           when not (unverified or (s.listed and i.paused is distinct from 'all')) then false
           when s.state <> 'up' then s.retry_at <= now()
           when s.check_wanted_at > s.checked_at then true
           when s.listed and (waiting or in_flight) then s.checked_at < now() - interval '3 minutes'
           else unverified and s.checked_at < now() - interval '10 seconds'
       end as to_check,
       s.listed and s.state = 'up' and waiting as to_score,
       leases.busy, leases.being_checked
from server s
cross join installation i
cross join (select exists (select from lane_head), exists (select from claim where lease is not null) offset 0)
    work (waiting, in_flight)
cross join lateral (select s.last_answer > s.verified_answer) answers (unverified)
cross join lateral (
    select count(*), count(*) filter (where checking) > 0 from live_lease l where l.server_key = s.key
) leases (busy, being_checked);

-- The slots that a scoring task could put to use now. While a check is due, that is one slot for the check.
create view useful_slot as
select server_key, number, busy, seconds_per_answer
from (
    select k.server_key, k.number, n.busy, n.seconds_per_answer, n.to_check,
           row_number() over (partition by k.server_key order by k.number) as place,
           (select count(*) from slot where server_key = k.server_key and not retired) as concurrency
    from server_need n
    join slot k on k.server_key = n.key
    where case when n.to_check then not n.being_checked else n.to_score end
      and not k.retired and k.expires_at <= clock_timestamp() and k.wanted_until <= now()
) free
where busy + place <= concurrency and (place = 1 or not to_check);

create function lease_slot(my_lease uuid, seconds double precision, the_server integer, the_number integer)
returns integer language sql
begin atomic
    update slot
    set lease = my_lease, expires_at = clock_timestamp() + seconds * interval '1 second', checking = false,
        wanted_until = '-infinity'
    where (server_key, number) = (the_server, the_number)
    returning server_key;
end;

-- Returns the server, or null. With too few processes, each server gets one before any gets two, the fastest first.
create function take_slot(my_lease uuid, seconds double precision) returns integer
language plpgsql set search_path = backscore, pg_temp as $$
declare
    free record;
begin
    perform lock_scoring();
    select * into free from useful_slot order by busy, seconds_per_answer nulls first, number limit 1;
    return lease_slot(my_lease, seconds, free.server_key, free.number);
end $$;
select plan_by_index('take_slot', replan => false);

-- For a command that must ask a server itself: one of its slots, or all of them to have the server alone.
-- Returns null after asking workers to step aside; call it again.
create function borrow_slot(my_lease uuid, seconds double precision, the_server integer, alone boolean) returns integer
language plpgsql set search_path = backscore, pg_temp as $$
declare
    usable integer;
    held integer;
    wanted integer;
begin
    perform lock_scoring();
    select count(*) filter (where not retired), count(*) filter (where expires_at > clock_timestamp()) into usable, held
    from slot where server_key = the_server;
    wanted := case when alone then usable else 1 end;
    if held + wanted > usable then
        update slot set wanted_until = now() + interval '2 seconds' where server_key = the_server and number <= wanted;
        return null;
    end if;
    perform lease_slot(my_lease, seconds, the_server, number)
    from (
        select number from slot where server_key = the_server and not retired and expires_at <= clock_timestamp()
        order by number limit wanted
    ) free;
    return the_server;
end $$;

-- What the holder of a lease should do next: check, score or stop. A check also learns when it began and which answers
-- it will vouch for.
create function next_step(
    my_lease uuid, out step text, out began_at timestamptz, out last_answer bigint, out model_key integer
)
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    select case when k.retired or k.wanted_until > now() or (n.to_check and n.being_checked) then 'stop'
                when n.to_check then 'check' when n.to_score then 'score' else 'stop' end,
           clock_timestamp(), s.last_answer, i.model_key
    into step, began_at, last_answer, model_key
    from slot k
    join server s on s.key = k.server_key
    join server_need n on n.key = s.key
    cross join installation i
    where k.lease = my_lease and k.expires_at > clock_timestamp();
    step := coalesce(step, 'stop');
    update slot set checking = true where lease = my_lease and step = 'check';
end $$;
select plan_by_index('next_step', replan => false);

create view server_health (component, name, ok, state, reason, at) as
select 'server', url, state in ('up', 'unchecked'), state, reason,
       nullif(greatest(checked_at, troubled_at), '-infinity')
from server where listed;

create function add_to_server_totals() returns trigger
language plpgsql set search_path = backscore, pg_temp as $$
begin
    update server s
    set total_answers = total_answers + more.answers, total_tokens = total_tokens + more.tokens,
        total_seconds = total_seconds + more.seconds
    from (
        select server_key, count(*), coalesce(sum(tokens), 0), sum(latency_ms::double precision) / 1000
        from added group by server_key
    ) more (server_key, answers, tokens, seconds)
    where more.server_key = s.key;
    return null;
end $$;

create trigger add_to_server_totals after insert on answer referencing new table as added
for each statement execute function add_to_server_totals();

-- Counters that only grow. `seconds` is the time that the answers took, waiting included.
create view server_totals (url, listed, state, answers, failures, tokens, seconds) as
select url, listed, state, total_answers, total_failures, total_tokens, total_seconds from server;
