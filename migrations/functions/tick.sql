-- What the scheduler does every second.

create or replace view due_refit as
select q.key, q.name
from question q
where q.active
  and (q.refit_wanted_at > q.refit_checked_at or q.refit_checked_at + q.refit_every <= now())
  -- A fit uses only answers that a check has vouched for, so it lets a check that was asked for go first.
  and not exists (
      select from server
      where state = 'up' and last_answer > verified_answer and check_wanted_at > checked_at
        and check_wanted_at > now() - interval '1 minute'
  );

create or replace function heartbeat(the_name text, the_role text) returns void language sql
begin atomic
    insert into process values (the_name, the_role, now()) on conflict (name) do update set seen_at = now();
end;

-- Tidies up, and says how many wake-ups of each kind there is work for.
create or replace function tick(out scoring integer, out refit integer, out follow integer) language plpgsql as $$
begin
    perform lock_scoring();
    perform requeue_claims();
    delete from process where seen_at < now() - interval '1 hour';

    if (select count(*) > count(distinct contract_key) from tally) then
        with parts as (delete from tally returning *)
        insert into tally select contract_key, sum(change) from parts group by 1;
    end if;

    -- The last labelled case has been scored. The pause keeps a trickle of them from being a stream of checks.
    update question set labelled_taken = false, refit_wanted_at = clock_timestamp()
    where labelled_taken and refit_checked_at < now() - interval '2 seconds' and lane_is_empty(key, 1);
    if found then
        perform want_checks();
    end if;

    select (select count(*) from useful_slot), (select count(*) from (select from due_refit limit 1) due),
           (select count(*) from installation where json_typeof(settings -> 'source') = 'object')
    into scoring, refit, follow;
end $$;
