-- Telling when `run --until-idle` is done.

-- name: state
with progress as materialized (select * from backscore.progress)
select (select coalesce(sum(scored + failed), 0)::bigint from progress) as done,
       (select coalesce(sum(pending - before_since), 0)::bigint from progress) as pending,
       exists (select from backscore.lane_head h join backscore.question q on q.key = h.question_key
               where q.paused_reason is null)
       or exists (select from backscore.claim k join backscore.question q on q.key = k.question_key
                  where q.paused_reason is null)
       or exists (select from backscore.due_catch_up) as working,
       exists (select from backscore.server where last_answer > verified_answer) as unverified,
       paused is distinct from 'all' and not exists (
           select from backscore.server where listed and greatest(checked_at, troubled_at) > %(began)s
       ) as untried,
       exists (select from backscore.server where listed and state = 'up' and checked_at > %(began)s) as served,
       exists (select from backscore.source_state where swept_at < sweep_wanted_at) as following,
       exists (select from backscore.question
               where active and (refit_wanted_at > refit_checked_at or (refit_wanted and paused_reason is null))
       ) or exists (select from backscore.learning_work)
       or exists (select from backscore.learning where next_key is not null) as refitting,
       exists (select from backscore.live_process where role = 'tick') as ticking,
       (select min(url || ': ' || reason) from backscore.server
        where state <> 'up' and troubled_at > %(began)s and last_answer > verified_answer) as unverified_problem,
       (select case when bool_and(state <> 'up' and troubled_at > %(began)s) then min(url || ': ' || reason) end
        from backscore.server where listed) as server_problem,
       (select bool_and(state = 'paused') from backscore.server where listed) as servers_paused,
       (select min(question || ': ' || paused_reason) from progress where pending > 0) as question_problem,
       (select problem from backscore.source_state where followed_at > %(began)s) as source_problem,
       paused
from backscore.installation;

-- name: want_sweep
update backscore.source_state set sweep_wanted_at = now();

-- name: want_checks
select backscore.want_checks();
