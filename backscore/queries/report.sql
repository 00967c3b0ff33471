-- What the report shows.

-- name: snapshot
set transaction isolation level repeatable read, read only;

-- name: now
select now(), timezone from backscore.installation;

-- name: serving_contract
select * from backscore.contracts where question = %(name)s and serving;

-- name: latest_release
select result, released_at from backscore.releases where contract_id = %(contract)s
order by map_id is not distinct from %(in_use)s desc, released_at desc limit 1;

-- name: incoming_contract
select * from backscore.contracts where question = %(name)s and present and not serving;

-- name: last_refit
select * from backscore.refits where contract_id = %(contract)s
  and outcome not in ('running', 'interrupted')
order by refit_id desc limit 1;

-- name: weeks
select * from backscore.weekly_calibration where question = %(name)s and map_id is not null
order by week desc, map_id limit %(most)s;

-- name: reliability
select score, low, high, count, positives, mean_p, observed, observed_low, observed_high, share
from backscore.reliability where question = %(name)s and source = 'out of fold' order by low;

-- name: thresholds
select threshold, passed, share, precision, precision_low, precision_high, recall, recall_low, recall_high
from backscore.thresholds where question = %(name)s order by threshold;

-- name: versions
select m.map_id, m.version, m.contract_id, m.method, m.cutoff, m.fit_count, m.active, m.pinned, m.created_at,
       attempt.outcome, coalesce(attempt.reason, m.decision) as reason, tested.verdict, tested.test_count
from backscore.maps m
left join backscore.refits attempt using (map_id)
left join backscore.releases tested using (map_id)
where m.question = %(name)s and (
    m.active or m.released
    or m.version > (select max(version) - %(newest)s from backscore.maps where question = %(name)s)
)
order by m.version desc;

-- name: ticket_days
-- One ticket with a mistyped year must not move the report into the future.
select min(day), coalesce(max(day) filter (where day <= current_date + 1), max(day))
from (
    (select day from backscore.ticket order by day limit 1)
    union all (select day from backscore.ticket where day <= current_date + 1 order by day desc limit 1)
    union all (select day from backscore.ticket order by day desc limit 1)
) ends;

-- name: count_values
select count(distinct value) from (
    select attributes ->> %(name)s from backscore.ticket where day >= %(since)s order by day desc limit 20000
) newest (value);

-- name: problems
-- Those of its labels, its map and its learner. The report says the rest in words of its own.
select reason from backscore.health where name = %(name)s and not ok and component not in ('question', 'refit');

-- name: learner
select * from backscore.learners
where question = %(name)s and (active or map_id = %(map_id)s) order by active desc, created_at desc limit 1;
