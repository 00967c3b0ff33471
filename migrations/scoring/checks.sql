-- needs: scoring/servers
-- Identity checks, which keep another model's answers out, and a server's or a question's troubles.

-- One step of taking back the answers up to a server's void_through: their scores leave the view, and their cases are
-- queued again. Returns whether more is left. The server gets no work until nothing is.
create function void_some(the_server integer) returns boolean
language plpgsql set search_path = backscore, pg_temp as $$
declare
    step constant integer := 2000;
    s server;
    reach bigint;
    ids bigint[];
    lost record;
    scores integer := 0;
begin
    perform lock_scoring();
    select * into s from server where key = the_server and void_through > verified_answer;
    if not found then
        return false;
    end if;
    select case when count(*) = step then max(id) else s.void_through end,
           array_agg(id) filter (where server_key = the_server)
    into reach, ids
    from (
        select id, server_key from answer where id > s.verified_answer and id <= s.void_through order by id limit step
    ) next_answers;
    update answer set void = true where id = any (ids) and not void;
    -- Any number of cases can share one answer, so their scores have a limit of their own.
    for lost in
        with voided as (
            update score
            set void = true,
                shown_until = case when shown_until = 'infinity' then clock_timestamp() else shown_until end
            where ctid = any (array(select ctid from score where answer_id = any (ids) and not void limit step))
            returning question_key, case_key
        )
        select question_key, array_agg(case_key) as keys from voided group by 1
    loop
        perform requeue_cases(lost.question_key, lost.keys);
        scores := scores + cardinality(lost.keys);
    end loop;
    update server set verified_answer = reach where key = the_server and scores < step;
    return scores = step or reach < s.void_through;
end $$;
select plan_by_index('void_some', replan => true);

-- Begins to take back all that a server answered since its last good check. Its next check does the remaining steps.
create function void_unverified(the_server integer) returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    update server set void_through = last_answer where key = the_server and last_answer > verified_answer;
    perform void_some(the_server);
    -- Answers that its other slots have not stored yet go with their claims.
    perform requeue_claims(lease) from live_lease where server_key = the_server;
end $$;

-- When the settings name another model. No later check of the outgoing one will come, so its last answers stand only
-- on the servers where it was just seen unchanged.
create function leave_model(unchanged text[]) returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    update server set verified_answer = last_answer where url = any (unchanged) and void_through <= verified_answer;
    perform void_unverified(key) from server;
    delete from claim;
    update server set state = 'unchecked', reason = null, retry_at = '-infinity';
end $$;

-- Returns whether the server was out until now.
create function record_good_check(
    my_lease uuid, began_at timestamptz, vouched_for bigint, the_model integer, speed double precision
) returns boolean
language plpgsql set search_path = backscore, pg_temp as $$
declare
    was server;
begin
    perform lock_scoring();
    select s.* into was from live_lease l join server s on s.key = l.server_key
    where l.lease = my_lease and s.troubled_at < began_at and s.void_through <= s.verified_answer
      and the_model = (select model_key from installation);
    update server
    set state = 'up', reason = null, checked_at = greatest(checked_at, began_at),
        verified_answer = greatest(verified_answer, vouched_for), seconds_per_byte = speed
    where key = was.key;
    -- With nothing left to verify, both marks pass what other servers have answered, so that no voiding reads that.
    update server set last_answer = newest, verified_answer = newest
    from (select max(id) from answer) answers (newest)
    where key = was.key and last_answer = verified_answer and newest > last_answer;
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
        total_failures = total_failures + (trouble <> 'changed')::integer,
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
