-- Thresholds for decisions, and what they decide.

-- name: store_thresholds
insert into backscore.proven_threshold (map_key, served, "precision", thresholds)
select %(map)s, %(served)s, "precision", thresholds
from json_to_recordset(%(rows)s) proven ("precision" numeric, thresholds float8[]);

-- name: store_confusion
insert into backscore.confusion_count (map_key, served, truth, best, cases, share)
select %(map)s, %(served)s, truth + 1, best + 1, cases, share
from json_to_recordset(%(rows)s) pair (truth smallint, best smallint, cases integer, share float8);

-- name: goal
select * from backscore.goal where question = %(question)s;

-- name: recent
select decision, count(*) as cases, coalesce(sum(p) filter (where choice is null), 0) as yeses from (
    select decision, p, choice from backscore.scores where question = %(question)s and p_raw is not null
    order by created_at desc limit %(most)s
) newest
group by decision order by count(*) desc, decision;

-- name: proven
select option, threshold
from backscore.question q
join backscore.serving s on s.contract_key = q.serving_key
left join backscore.served_fit fit on fit.contract_key = s.contract_key
left join backscore.learning g on g.contract_key = s.contract_key and s.series_key is not null
cross join lateral (
    select thresholds from backscore.proven_threshold
    where map_key = coalesce(g.map_key, fit.map_key) and "precision" >= %(precision)s::numeric
      and served = case when s.series_key is null then fit.served else 'learned' end
    order by "precision" limit 1
) proven
cross join unnest(s.options, proven.thresholds) each (option, threshold)
where q.name = %(question)s and s.options is not null;
