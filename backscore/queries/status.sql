-- What `status` shows.

-- name: questions
select p.question, p.pending, p.scored, p.failed, p.before_since, p.contract_id, p.map_id, p.pinned,
       coalesce((m.observed -> 'synthetic')::boolean, false) as synthetic, p.changing_contract,
       (select outcome || '. ' || coalesce(reason, '') from backscore.refit
        where contract_key = c.key order by id desc limit 1) as last_refit,
       p.refit_waits_for,
       (select mode() within group (order by reason)
        from (select reason from backscore.failure where contract_key = c.key limit 1000) f
        where p.failed > 0) as commonest_failure
from backscore.progress p
join backscore.question q on q.name = p.question
join backscore.contract c on c.key = q.contract_key
join backscore.model m on m.key = c.model_key
order by q.key;

-- name: health
select * from backscore.health;

-- name: answers_per_second
select sum(1 / nullif(seconds_per_answer, 0)) from backscore.slot_in_use where state = 'up';

-- name: paused
select paused from backscore.installation;

-- name: has_many_labels
select true from backscore.label_event offset %(most)s limit 1;

-- name: checks_are_coming
select backscore.want_checks()
   and exists (select from backscore.server where state = 'up' and check_wanted_at > checked_at)
   and (select bool_and(ok) from backscore.health where component in ('scheduler', 'workers'))
   and not exists (select from backscore.lane_head);
