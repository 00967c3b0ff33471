-- needs: scoring/queue
-- How far scoring has come.

create or replace view failures as
select t.case_id, q.name as question, f.reason, f.attempts, f.failed_at, t.created_at, c.id as contract_id
from failure f
join question q on q.contract_key = f.contract_key
join contract c on c.key = f.contract_key
join ticket t on (t.key, t.revision) = (f.case_key, f.revision)
where q.active;

select describe('failures', 'Cases that could not be scored. `backscore retry` queues them again.', '{
    "case_id": "The ticket''s id.",
    "question": "The question''s name.",
    "reason": "Why it failed.",
    "attempts": "How many requests were made.",
    "failed_at": "When it failed.",
    "created_at": "When the ticket was created.",
    "contract_id": "The contract under which it failed."
}');

create or replace view progress as
select q.name as question, total.cases - counts.scored - counts.failed as pending, counts.scored, counts.failed,
       total.cases, counts.before_since, c.id as contract_id, m.map_id, serving.map_pinned as pinned,
       q.serving_key <> q.contract_key as changing_contract, q.paused_reason, q.refit_waits_for
from question q
join contract c on c.key = q.contract_key
join contract serving on serving.key = q.serving_key
left join map m on m.key = serving.map_key
cross join (select coalesce(sum(change), 0)::bigint from running_count where contract_key = 0) total (cases)
cross join lateral (
    select (select coalesce(sum(change), 0)::bigint from running_count where contract_key = c.key) - (
               -- The running count still counts the score of a case that was edited since. Each of those is in one of these.
               select count(*)
               from (
                   select case_key from queue where question_key = q.key and edited
                   union select case_key from claim where question_key = q.key and revision > 1
                   union select case_key from failure where contract_key = c.key and revision > 1
               ) edited
               where (select s.revision from score s
                      where (s.case_key, s.question_key, s.shown_until) = (edited.case_key, q.key, 'infinity')
                        and s.contract_key = c.key)
                   < (select t.revision from ticket t where t.key = edited.case_key)
           ),
           (select count(*) from failure f
            where f.contract_key = c.key and f.revision = (select t.revision from ticket t where t.key = f.case_key)),
           (select count(*) from queue w
            where (w.question_key, w.lane) = (q.key, 'backlog') and w.created_at < (select since from installation)
              and (select since from installation) > '-infinity')
    offset 0
) counts (scored, failed, before_since)
where q.active;

select describe('progress', 'A row for each question, with the same counts as `scores` at a fraction of the cost.', '{
    "question": "The question''s name.",
    "pending": "Cases whose status is pending.",
    "scored": "Cases whose status is scored.",
    "failed": "Cases whose status is failed.",
    "cases": "All cases.",
    "before_since": "Queued cases that wait because they are unlabelled and older than `since`.",
    "contract_id": "The present contract.",
    "map_id": "The map that serves. Null for the raw score.",
    "pinned": "Whether `maps use` holds that map, or the raw score, in place.",
    "changing_contract": "Whether the old contract still serves, until the new one''s first refit.",
    "paused_reason": "Why the question is paused, if it is.",
    "refit_waits_for": "What the last check found missing for a refit."
}');

create view scoring_health (component, name, ok, state, reason, at) as
select 'question', name, paused_reason is null, case when paused_reason is null then 'active' else 'paused' end,
       paused_reason, null::timestamptz
from question where active
union all
select 'new cases', 'oldest waiting', not late,
       case when late then 'late' when oldest is null then 'none' else 'waiting' end,
       case when late then 'A new case has waited for over five minutes. See the servers and workers.' end, oldest
from installation i
cross join lateral (
    select least((select min(queued_at) from queue
                  where question_key = any (array(select key from question)) and lane = 'new'),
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
