-- needs: maps/values
-- What the view `scores` showed at earlier times.

-- Each score that was ever shown, under each map that its contract ever used.
create view served_score as
select s.*, used.map_key, used.since as map_since, used.until as map_until,
       (select slope * (s.score / 10000::float8 - x) + y from map_segment
        where map_key = used.map_key and first_score <= s.score order by first_score desc limit 1) as p_recalibrated
from score s
join map_period used using (contract_key)
where s.shown_until is not null;

create or replace view score_history as
select t.case_id, q.name as question, t.created_at, c.options[s.choice] as choice, s.score / 10000::float8 as p_raw,
       s.p_recalibrated, coalesce(s.p_recalibrated, s.score / 10000::float8) as p, m.map_id, c.id as contract_id,
       s.scored_at, nullif(s.shown_until, 'infinity') as replaced_at, s.map_since, s.map_until
from served_score s
join ticket t on t.key = s.case_key
join contract c on c.key = s.contract_key
join question q on q.key = c.question_key
left join map m on m.key = s.map_key
where s.map_since < s.shown_until and coalesce(s.map_until > s.scored_at, true);

select describe('score_history', 'A row for each score that was shown and each map that served it.', '{
    "case_id": "The ticket''s id.",
    "question": "The question''s name.",
    "created_at": "When the ticket was created.",
    "choice": "For a choice question, the option that the model picked.",
    "p_raw": "The score as Ardana rounded it.",
    "p_recalibrated": "The score through the map. Null without a map.",
    "p": "The probability that the view `scores` showed.",
    "map_id": "The map behind p_recalibrated.",
    "contract_id": "The contract under which the score was given.",
    "scored_at": "When the score entered the view `scores`.",
    "replaced_at": "When it left that view. Null while it is there.",
    "map_since": "When this map was put to use.",
    "map_until": "When another took its place. Null while it is in use."
}');

-- It runs with its caller's rights and has no settings of its own, so that Postgres merges it into the calling query
-- and a filter on one case reads only that case. Its body is bound to the view when it is created.
create function scores_as_of(moment timestamptz)
returns table (
    case_id text, question text, created_at timestamptz, choice text, p_raw float8, p_recalibrated float8, p float8,
    map_id text, contract_id text, scored_at timestamptz
) language sql stable
begin atomic
    select h.case_id, h.question, h.created_at, h.choice, h.p_raw, h.p_recalibrated, h.p, h.map_id, h.contract_id,
           h.scored_at
    from score_history h
    where h.scored_at <= moment and (h.replaced_at > moment or h.replaced_at is null)
      and h.map_since <= moment and (h.map_until > moment or h.map_until is null);
end;

comment on function scores_as_of is 'Each scored case with the score, probability and map that it had at that time.';
