-- When a question is due for a refit check. The check itself, and whether it leads to a refit, is in maps/due.py.

-- Asks for a refit check of one question, or of all. It takes place once the labelled cases that wait are scored.
create function want_refit(the_question integer default null) returns void language sql
begin atomic
    update question set refit_wanted = true where key = coalesce(the_question, key) and not refit_wanted;
end;

-- Makes the wanted checks due whose last labelled case has been scored. The pause keeps a trickle of labels from being
-- a stream of checks.
create function advance_wanted_refits() returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    update question set refit_wanted = false, refit_wanted_at = clock_timestamp()
    where refit_wanted and refit_checked_at < now() - interval '2 seconds' and lane_is_empty(key, 'labelled')
      and (not refit_awaits_sample or lane_is_empty(key, 'sample'));
    if found then
        perform want_checks();
    end if;
end $$;

-- For a caller that knows that nothing more is about to be scored.
create function want_refits_now() returns void language sql
begin atomic
    update question set refit_wanted = false, refit_wanted_at = clock_timestamp();
end;

-- The attempts since the last one that ended by itself. One that is `running` here is under way or was killed, perhaps
-- for its memory, and would be again: so each waits four times as long as the one before.
create view unfinished_refits as
select r.contract_key, count(*) as attempts,
       max(r.started_at) + least(interval '10 seconds' * 4 ^ least(count(*) - 1, 10), interval '6 hours') as retry_at
from refit r
where r.finished_at is null and not exists (
    select from refit later
    where later.contract_key = r.contract_key and later.id > r.id and later.finished_at is not null
)
group by r.contract_key;

-- A question with unfinished attempts goes last.
create view due_refit as
select q.key, q.name, coalesce(u.attempts, 0) as unfinished
from question q
left join unfinished_refits u on u.contract_key = q.contract_key
where q.active and coalesce(u.retry_at <= now(), true)
  and (q.refit_wanted_at > q.refit_checked_at or q.refit_checked_at + q.refit_every <= now())
  -- A fit uses only answers that a check has vouched for, so it lets a check that was asked for go first.
  and not exists (
      select from server
      where state = 'up' and last_answer > verified_answer and check_wanted_at > checked_at
        and check_wanted_at > now() - interval '1 minute'
  );

create view completed_refit as
select * from refit where outcome not in ('running', 'interrupted', 'error');

create view refit_health (component, name, ok, state, reason, at) as
select 'refit', q.name, not (killed or overdue or coalesce(last.outcome in ('error', 'held'), false)),
       case when killed then 'killed' when overdue then 'overdue' else coalesce(last.outcome, 'none yet') end,
       case when killed then format(
                'The last %s refits were killed before they ended, perhaps for lack of memory. The next starts in %s '
                'minutes, or when you run `backscore refit`.',
                u.attempts - 1, greatest(ceil(extract(epoch from u.retry_at - now()) / 60), 0)
            )
            when overdue then 'No refit check has run when it was due. See the scheduler''s log.'
            when last.outcome in ('error', 'held') then last.reason end,
       coalesce(last.finished_at, last.started_at)
from question q
left join lateral (select * from refit where contract_key = q.contract_key order by id desc limit 1) last on true
left join unfinished_refits u on u.contract_key = q.contract_key
cross join lateral (
    select greatest(q.refit_checked_at + q.refit_every, q.refit_wanted_at) < now() - interval '30 minutes',
           coalesce(u.attempts > 2, false)  -- the newest may still be running
) rule (overdue, killed)
where q.active;

create view map_health (component, name, ok, state, reason, at) as
select 'map', q.name, k.state = 'trusted', k.state, k.reason, k.checked_at
from question q
join contract c on c.key = q.serving_key
join map_check k on k.map_key = c.map_key
where q.active;
