-- needs: scoring/queue
-- Slots, which hold the concurrency limit, and the identity checks that keep another model's answers out.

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

-- For a command that must ask a server itself. Returns null after asking a worker to step aside; call it again.
create function borrow_slot(my_lease uuid, seconds double precision, the_server integer) returns integer
language plpgsql set search_path = backscore, pg_temp as $$
declare
    free integer;
begin
    perform lock_scoring();
    select min(number) into free from slot
    where server_key = the_server and not retired and expires_at <= clock_timestamp()
    having (select count(*) from live_lease where server_key = the_server)
         < (select count(*) from slot where server_key = the_server and not retired);
    if free is null then
        update slot set wanted_until = now() + interval '2 seconds' where (server_key, number) = (the_server, 1);
    end if;
    return lease_slot(my_lease, seconds, the_server, free);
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

-- Takes back all that a server answered since its last good check, and queues those cases again.
create function void_unverified(the_server integer) returns void
language plpgsql set search_path = backscore, pg_temp as $$
declare
    ids bigint[];
    lost record;
begin
    perform lock_scoring();
    with voided as (
        update answer set void = true
        where id > (select verified_answer from server where key = the_server) and server_key = the_server and not void
        returning id
    )
    select array_agg(id) into ids from voided;
    for lost in
        with voided as (
            update score
            set void = true,
                shown_until = case when shown_until = 'infinity' then clock_timestamp() else shown_until end
            where answer_id = any (ids)
            returning question_key, case_key
        )
        select question_key, array_agg(case_key) as keys from voided group by 1
    loop
        perform requeue_cases(lost.question_key, lost.keys);
    end loop;
    update server set verified_answer = last_answer where key = the_server;
    -- Answers that its other slots have not stored yet go with their claims.
    perform requeue_claims(lease) from live_lease where server_key = the_server;
end $$;
select plan_by_index('void_unverified', replan => true);

-- Returns whether the server was out until now.
create function record_good_check(my_lease uuid, began_at timestamptz, vouched_for bigint, the_model integer)
returns boolean
language plpgsql set search_path = backscore, pg_temp as $$
declare
    was server;
begin
    perform lock_scoring();
    select s.* into was from live_lease l join server s on s.key = l.server_key
    where l.lease = my_lease and s.troubled_at < began_at and the_model = (select model_key from installation);
    update server
    set state = 'up', reason = null, checked_at = greatest(checked_at, began_at),
        verified_answer = greatest(verified_answer, vouched_for)
    where key = was.key;
    -- A refit check may have had to pass over the answers that this one vouches for.
    perform want_refit() where was.state <> 'up' and was.last_answer > was.verified_answer;
    return coalesce(was.state <> 'up', false);
end $$;

-- trouble is "down", "set-up" or "changed". Returns whether it is news.
create function record_trouble(my_lease uuid, trouble text, why text, the_model integer) returns boolean
language plpgsql set search_path = backscore, pg_temp as $$
declare
    was server;
begin
    perform lock_scoring();
    select s.* into was from live_lease l join server s on s.key = l.server_key
    where l.lease = my_lease and the_model = (select model_key from installation);
    if not found then
        return false;
    end if;
    -- A server that was taken off the list gets only this one check. Nor is one waited for long when others can answer.
    if trouble = 'changed' or not was.listed or (
        was.answered_at < now() - interval '1 minute'
        and exists (select from server where listed and state = 'up' and key <> was.key)
    ) then
        perform void_unverified(was.key);
    end if;
    update server
    set state = case when trouble = 'down' then 'down' else 'paused' end, reason = why, troubled_at = clock_timestamp(),
        retry_at = now() + interval '1 second' * case trouble when 'down' then 1 when 'set-up' then 3 else 10 end
    where key = was.key;
    return was.reason is distinct from why;
end $$;

create function pause_question(my_lease uuid, the_contract integer, why text) returns boolean
language plpgsql set search_path = backscore, pg_temp as $$
declare
    was question;
begin
    perform lock_scoring();
    select * into was from question
    where the_contract in (contract_key, serving_key) and exists (select from live_lease where lease = my_lease);
    update question set paused_reason = why, retry_at = now() + interval '5 seconds' where key = was.key;
    return found and was.paused_reason is distinct from why;
end $$;

-- Asks each server that has unverified answers for a check now. Returns whether there is any.
create function want_checks() returns boolean
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    update server set check_wanted_at = clock_timestamp()
    where last_answer > verified_answer and check_wanted_at <= checked_at;
    return exists (select from server where last_answer > verified_answer);
end $$;

-- When a worker starts: every server is checked before any more is asked of it, and one that was out gets a fresh try.
create function distrust_servers() returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    update server set check_wanted_at = clock_timestamp(), retry_at = '-infinity';
end $$;

create view server_health (component, name, ok, state, reason, at) as
select 'server', url, state in ('up', 'unchecked'), state, reason,
       nullif(greatest(checked_at, troubled_at), '-infinity')
from server where listed;
