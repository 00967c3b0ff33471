-- The one set of rules behind `status --check` and any alert.

create or replace view health as
with alive as (
    select role, count(*) filter (where name in (select name from live_process)) as processes, max(seen_at) as seen_at
    from process group by role
)
select 'scheduler' as component, 'scheduler' as name, coalesce(a.processes, 0) > 0 as ok,
       case when a.processes > 0 then 'running' else 'stopped' end as state,
       case when coalesce(a.processes, 0) = 0
            then 'No tick has arrived. Start `backscore run` or `backscore scheduler`, and check Redis.' end as reason,
       a.seen_at as at
from installation left join alive a on a.role = 'clock'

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
) n (processes, slots)

union all
select 'server', url, state in ('up', 'unchecked'), state, reason,
       nullif(greatest(checked_at, troubled_at), '-infinity')
from server where listed

union all
select 'question', name, paused_reason is null, case when paused_reason is null then 'active' else 'paused' end,
       paused_reason, null
from question where active

union all
select 'new cases', 'oldest waiting', not late,
       case when late then 'late' when oldest is null then 'none' else 'waiting' end,
       case when late then 'A new case has waited for over five minutes. See the servers and workers.' end, oldest
from installation i
cross join lateral (
    select least((select min(queued_at) from queue
                  where question_key = any (array(select key from question)) and lane = 0),
                 (select min(queued_at) from claim where lane = 0))
    offset 0
) waiting (oldest)
cross join lateral (
    select coalesce(oldest < now() - interval '5 minutes', false) and i.paused is distinct from 'all'
) rule (late)

union all
select 'scoring', 'last progress', not stalled,
       case when stalled then 'stalled' when i.paused is not null then 'paused'
            when waiting_since is null then 'idle' else 'working' end,
       case when stalled then 'Work is waiting, and nothing was scored for five minutes. See the servers and workers.'
            when i.paused = 'all' then 'Paused. `backscore resume` goes on.'
            when i.paused = 'backlog' then 'Only new cases are scored. `backscore resume` goes on.' end,
       answered_at
from installation i
cross join lateral (
    select least((select min(queued_at) from lane_head), (select min(queued_at) from claim)),
           (select max(answered_at) from server)
    offset 0
) work (waiting_since, answered_at)
cross join lateral (
    select waiting_since is not null and greatest(waiting_since, answered_at) < now() - interval '5 minutes'
) rule (stalled)

union all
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
where q.active

union all
select 'source', i.settings -> 'source' ->> 'table', s.problem is null and not late,
       case when s.problem is not null then 'unreadable' when late then 'late' else 'following' end,
       case when s.problem is not null then s.problem
            when late then 'The table was not followed for five minutes. See the scheduler''s log.'
            -- Without the label itself, which readers may not see.
            else coalesce(s.skipped, (
                select format('The label of case %L has a spelling that `labels` does not list, so it was passed over.',
                              left(case_id, 40))
                from ticket where key = (select min(odd_case) from source_mark)
            )) end,
       s.followed_at
from installation i left join source_state s on true
cross join lateral (select coalesce(s.followed_at < now() - interval '5 minutes', false)) rule (late)
where json_typeof(i.settings -> 'source') = 'object';

select describe('health', 'A row for each thing that must work. Alert when any row is not ok.', '{
    "component": "scheduler, workers, server, question, new cases, scoring, refit or source.",
    "name": "Which one.",
    "ok": "False when someone should look.",
    "state": "Its state in a word.",
    "reason": "What is wrong, and what to do.",
    "at": "Its last heartbeat, check, progress, refit or pass; for new cases, since when the oldest has waited."
}');
