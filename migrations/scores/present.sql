-- What dashboards read. Users' own views depend on these, so columns are only ever appended.

create or replace view scores as
select t.case_id, q.name as question, t.created_at,
       case when s.contract_key = q.contract_key and s.revision = t.revision then 'scored'
            when f.case_key is not null then 'failed'
            else 'pending' end as status,
       c.options[s.choice] as choice,
       s.score / 10000::float8 as p_raw,
       point.p as p_recalibrated,
       coalesce(point.p, s.score / 10000::float8) as p,
       m.map_id, c.id as contract_id,
       coalesce(s.revision <> t.revision or s.contract_key not in (q.serving_key, q.contract_key), false) as stale,
       s.scored_at, t.attributes
from ticket t
cross join question q
left join score s on (s.case_key, s.question_key, s.shown_until) = (t.key, q.key, 'infinity')
left join contract c on c.key = s.contract_key
left join map m on m.key = c.map_key
left join map_point point on point.place = c.map_key * 100000::bigint + s.score
left join failure f on (f.case_key, f.contract_key, f.revision) = (t.key, q.contract_key, t.revision)
where q.active;

select describe('scores', 'A row for each case and question. No text, no labels.', '{
    "case_id": "The ticket''s id.",
    "question": "The question''s name.",
    "created_at": "When the ticket was created.",
    "status": "pending, scored or failed, for the present text and contract.",
    "choice": "For a choice question, the option that the model picked.",
    "p_raw": "The score as Ardana rounded it: P(yes), or the probability of the picked option.",
    "p_recalibrated": "The score through its contract''s map. Null without a map.",
    "p": "The one to use: p_recalibrated, else p_raw.",
    "map_id": "The map behind p_recalibrated.",
    "contract_id": "The contract under which the score was given.",
    "stale": "The score is for an earlier text, or a contract that no longer serves. A new one is on its way.",
    "scored_at": "When the score entered this view.",
    "attributes": "What was kept for dashboards to filter by."
}');

create or replace view option_scores as
select t.case_id, q.name as question, t.created_at, o.option, o.position::integer,
       o.probability / 10000::float8 as p_raw, o.position = s.choice as picked, c.id as contract_id
from score s
join ticket t on t.key = s.case_key
join question q on q.key = s.question_key
join contract c on c.key = s.contract_key
join answer a on a.id = s.answer_id
cross join unnest(c.options, a.probabilities) with ordinality o (option, probability, position)
where s.shown_until = 'infinity' and q.active and c.options is not null;

select describe('option_scores', 'A row for each scored case and option of a choice question.', '{
    "case_id": "The ticket''s id.",
    "question": "The question''s name.",
    "created_at": "When the ticket was created.",
    "option": "The option''s name.",
    "position": "The option''s place in the question, from 1.",
    "p_raw": "Its probability as Ardana rounded it. Not calibrated.",
    "picked": "Whether the model picked it.",
    "contract_id": "The contract under which the score was given."
}');

create or replace view daily as
select q.name as question, sums.day, c.id as contract_id, sums.cases, sums.scored, sums.expected_positives,
       sums.expected_positives_raw
from (
    select q.key as question_key, t.day,
           coalesce(s.contract_key, q.contract_key) as contract_key, count(*) as cases, count(s.score) as scored,
           coalesce(sum(coalesce(point.p, s.score / 10000::float8)), 0) as expected_positives,
           coalesce(sum(s.score), 0) / 10000::float8 as expected_positives_raw
    from ticket t
    cross join question q
    left join score s on (s.case_key, s.question_key, s.shown_until) = (t.key, q.key, 'infinity')
    left join contract c on c.key = s.contract_key
    left join map_point point on point.place = c.map_key * 100000::bigint + s.score
    where q.active
    group by 1, 2, 3
) sums
join question q on q.key = sums.question_key
join contract c on c.key = sums.contract_key;

select describe('daily', 'Volume for each question, day and contract.', '{
    "question": "The question''s name.",
    "day": "The day on which the tickets were created, in the time zone of the settings.",
    "contract_id": "The contract of their scores; for cases without one, the present contract.",
    "cases": "How many cases.",
    "scored": "How many of them have a score.",
    "expected_positives": "The sum of p: how many of the scored ones should be a yes, or a right pick.",
    "expected_positives_raw": "The sum of p_raw."
}');
