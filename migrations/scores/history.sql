-- What the view `scores` showed at earlier times.

-- The stretches of time in which a contract kept one map and one series of learned values.
create view serving_period as
select contract_key, since, lead(since, 1, 'infinity') over (partition by contract_key order by since) as until,
       (select map_key from map_use u where u.contract_key = switch.contract_key and u.since <= switch.since
        order by u.since desc limit 1) as map_key,
       (select series_key from learner_use u where u.contract_key = switch.contract_key and u.since <= switch.since
        order by u.since desc limit 1) as series_key
from (
    select contract_key, since from map_use
    union select contract_key, since from learner_use
    union select key, '-infinity' from contract
) switch;

-- Each score that was ever shown, in each of its contract's stretches. The option map is applied as in values.sql.
create view served_score as
select s.*, used.map_key, m.map_id, used.series_key, used.since as map_since, used.until as map_until,
       case when m.option_slope is null then (
           select slope * (s.score / 10000::float8 - x) + y from map_segment
           where map_key = used.map_key and first_score <= s.score order by first_score desc limit 1
       ) else (
           select sum(weight) filter (where position = s.choice) / sum(weight)
           from answer a
           cross join unnest(a.probabilities, m.option_offsets) with ordinality o (raw, "offset", position)
           cross join exp(m.option_slope * ln((raw + 0.5::float8) / 10000) + "offset") weight
           where a.id = s.answer_id
       ) end as p_recalibrated
from score s
join serving_period used using (contract_key)
left join map m on m.key = used.map_key
where s.shown_until is not null;

-- A score shows its map's value until its learned one is there, so it has up to two rows in each stretch.
create or replace view score_history as
select t.case_id, q.name as question, t.created_at, c.options[s.choice] as choice, s.score / 10000::float8 as p_raw,
       s.p_recalibrated,
       case when is_learned then v.p else coalesce(s.p_recalibrated, s.score / 10000::float8) end as p,
       s.map_id, c.id as contract_id, s.scored_at, shown.since, nullif(shown.until, 'infinity') as until,
       (select learner_id from learner where key = v.learner_key and is_learned) as learner_id
from served_score s
join ticket t on t.key = s.case_key
join contract c on c.key = s.contract_key
join question q on q.key = c.question_key
left join learned v on (v.case_key, v.series_key, v.revision, v.answer_id)
                     = (s.case_key, s.series_key, s.revision, s.answer_id)
cross join (values (false), (true)) phase (is_learned)
cross join lateral (
    select greatest(s.scored_at, s.map_since, case when is_learned then coalesce(v.learned_at, 'infinity') end),
           least(s.shown_until, s.map_until, case when not is_learned then v.learned_at end)
) shown (since, until)
where shown.since < shown.until;

select describe('score_history', 'A row for each probability that the view `scores` has shown for a case.', '{
    "case_id": "The ticket''s id.",
    "question": "The question''s name.",
    "created_at": "When the ticket was created.",
    "choice": "For a choice or score question, the option that the model picked.",
    "p_raw": "The score as Ardana rounded it.",
    "p_recalibrated": "The score through the map. Null without a map.",
    "p": "The probability that the view `scores` showed.",
    "map_id": "The map behind p_recalibrated.",
    "contract_id": "The contract under which the score was given.",
    "scored_at": "When the score entered the view `scores`.",
    "since": "When it began to show this p.",
    "until": "When a new score, map or learned value took its place. Null while it is shown.",
    "learner_id": "The text classifier behind p, if there was one."
}');

-- It runs with its caller's rights and has no settings of its own, so that Postgres merges it into the calling query.
-- Returning the view's own rows keeps case_id's collation, without which a filter on one case cannot use the index.
create function scores_as_of(moment timestamptz) returns setof score_history language sql stable
begin atomic
    select * from score_history where since <= moment and (until > moment or until is null);
end;

comment on function scores_as_of is 'Each scored case with the score, probability and map that it had at that time.';
