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
