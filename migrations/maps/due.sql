-- Whether a question is due for a refit check.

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
    where refit_wanted and refit_checked_at < now() - interval '2 seconds' and lane_is_empty(key, 'labelled');
    if found then
        perform want_checks();
    end if;
end $$;

create view due_refit as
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

create view completed_refit as
select id, contract_key, basis, labelled, map_key from refit
where outcome not in ('running', 'interrupted', 'error');

create view refit_health (component, name, ok, state, reason, at) as
select 'refit', q.name, not overdue and last.outcome is distinct from 'error' and last.outcome is distinct from 'held',
       case when overdue then 'overdue' else coalesce(last.outcome, 'none yet') end,
       case when overdue then 'No refit check has run when it was due. See the scheduler''s log.'
            when last.outcome in ('error', 'held') then last.reason end,
       coalesce(last.finished_at, last.started_at)
from question q
left join lateral (select * from refit where contract_key = q.contract_key order by id desc limit 1) last on true
cross join lateral (
    select greatest(q.refit_checked_at + q.refit_every, q.refit_wanted_at) < now() - interval '30 minutes'
) rule (overdue)
where q.active;
