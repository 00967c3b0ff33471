-- needs: health/progress, contracts/catching_up
-- Whether tickets are getting scores.

-- Questions for which most of the hundred newest cases failed: the newest by creation time, or by when
-- they were stored. A few failures among many scores are normal.
create view failing_question as
select q.key as question_key, recent.*
from question q
cross join lateral (
    select count(f.reason) as failed, count(*) filter (where f.reason is not null or s.scored) as finished,
           mode() within group (order by f.reason) as reason, max(f.failed_at) as failed_at
    from (
        (select 'created' as newest_by, key, revision from ticket order by created_at desc limit 100)
        union all
        (select 'stored', key, revision from ticket order by key desc limit 100)
    ) t
    left join lateral (
        select reason, failed_at from failure
        where (case_key, contract_key, revision) = (t.key, q.contract_key, t.revision) offset 0
    ) f on true
    left join lateral (
        select true from score where (case_key, question_key, shown_until) = (t.key, q.key, 'infinity') offset 0
    ) s (scored) on true
    group by newest_by
    having count(f.reason) >= 5 and count(f.reason) > count(*) filter (where f.reason is null and s.scored)
    order by failed desc limit 1
) recent;

-- Questions with cases that are pending, though nothing is queued or in flight that could score them.
create view unqueued_question as
select q.key as question_key
from question q
cross join installation i
where case
    when not q.active or q.serving_key <> q.contract_key or exists (select from due_catch_up)
      or exists (select from claim where question_key = q.key)
      or exists (
          select from unnest(enum_range(null::lane)) each_lane
          cross join lateral (
              select from queue w
              where (w.question_key, w.lane) = (q.key, each_lane)
                and w.created_at >= case when each_lane = 'backlog' then i.since else '-infinity' end
              order by w.created_at desc limit 1
          ) head
      ) then false
    else (select pending > before_since from progress where question = q.name)
end;

create view scoring_health (component, name, ok, state, reason, at) as
select 'question', q.name, finding.state is null, coalesce(finding.state, 'active'), finding.reason, f.failed_at
from question q
left join failing_question f on f.question_key = q.key
left join lateral (
    select 'paused', q.paused_reason where q.paused_reason is not null
    union all
    select 'failing', format(
        '%s of the %s newest cases failed, most often: %s See backscore.failures, mend the cause, and run '
        '`backscore retry`.', f.failed, f.finished, f.reason
    ) where f.failed > 0
    union all
    select 'not queued', 'Some cases have no score and are not in the queue. `backscore retry` queues them.'
    from unqueued_question where question_key = q.key
    limit 1
) finding (state, reason) on true
where q.active
union all
select 'new cases', 'oldest waiting', not late,
       case when late then 'late' when oldest is null then 'none' else 'waiting' end,
       case when late then 'A new case has waited for over five minutes. See the servers and workers.' end, oldest
from installation i
cross join lateral (
    select least((select min(queued_at) from queue
                  where question_key = any (array(select key from question where active)) and lane = 'new'),
                 (select min(queued_at) from claim where lane = 'new'))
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
) rule (stalled);
