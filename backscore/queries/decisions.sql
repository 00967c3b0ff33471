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
select decision, count(*) as cases from (
    select decision from backscore.scores where question = %(question)s and p_raw is not null
    order by created_at desc limit %(most)s
) newest
group by decision order by count(*) desc, decision;
