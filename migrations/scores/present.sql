-- needs: scores/values
-- What dashboards read. Users' own views depend on these, so columns are only ever appended.

create or replace view scores as
select case_id, question, created_at, status, options[choice] as choice, p_raw, p_recalibrated, p, map_id, contract_id,
       stale, scored_at, attributes, options[best] as best, p_best, level,
       case when choice is not null then case when p_best >= thresholds[best] then options[best] end
            when p_yes >= thresholds[2] then 'yes'
            when 1 - p_yes >= thresholds[1] then 'no' end as decision,
       (select learner_id from learner where key = learner_key) as learner_id, provisional
from case_value;

select describe('scores', 'A row for each case and question. No text, no labels.', '{
    "case_id": "The ticket''s id.",
    "question": "The question''s name.",
    "created_at": "When the ticket was created.",
    "status": "pending, scored or failed, for the present text and contract.",
    "choice": "For a choice or score question, the option that the model picked.",
    "p_raw": "The score as Ardana rounded it: P(yes), or the probability of the picked option.",
    "p_recalibrated": "The score through its contract''s map. Null without a map.",
    "p": "The one to use: the learned probability, else p_recalibrated, else p_raw.",
    "map_id": "The map behind p_recalibrated.",
    "contract_id": "The contract under which the score was given.",
    "stale": "The score is for an earlier text, or a contract that no longer serves. A new one is on its way.",
    "scored_at": "When the score entered this view.",
    "attributes": "What was kept for dashboards to filter by.",
    "best": "The likeliest option after calibration. It may differ from choice.",
    "p_best": "The probability that best is right.",
    "level": "For a score question, the expected level. The lowest level is 0.",
    "decision": "yes, no or an option, by the question''s [act]. Null when a person should decide.",
    "learner_id": "The text classifier behind p, if there is one.",
    "provisional": "The learned probability is still to come, so p and decision may change in a moment."
}');

create or replace view option_scores as
select v.case_id, v.question, v.created_at, o.option, o.position::integer, o.probability / 10000::float8 as p_raw,
       o.position = v.choice as picked, v.contract_id, o.p
from case_value v
join answer a on a.id = v.answer_id
cross join unnest(v.options, a.probabilities, v.distribution) with ordinality o (option, probability, p, position)
where v.options is not null;

select describe('option_scores', 'A row for each scored case and option of a choice or score question.', '{
    "case_id": "The ticket''s id.",
    "question": "The question''s name.",
    "created_at": "When the ticket was created.",
    "option": "The option''s name.",
    "position": "The option''s place in the question, from 1.",
    "p_raw": "Its probability as Ardana rounded it. Not calibrated.",
    "picked": "Whether the model picked it.",
    "contract_id": "The contract under which the score was given.",
    "p": "Its probability after calibration. Those of a case add up to 1."
}');

-- Cases with options are added up apart. Their p keeps Postgres from sharing the work among processes.
create or replace view daily as
select question, day, c.id as contract_id, sum(cases)::bigint as cases, sum(scored)::bigint as scored,
       coalesce(sum(p), 0) as expected_positives, coalesce(sum(score), 0)::float8 / 10000 as expected_positives_raw
from (
    select question, day, coalesce(contract_key, present_key), count(*), count(score), sum(p_yes), sum(score)
    from case_value where choice is null group by 1, 2, 3
    union all
    select question, day, contract_key, count(*), count(*), sum(p), sum(score)
    from case_value where choice is not null group by 1, 2, 3
) sums (question, day, contract_key, cases, scored, p, score)
join contract c on c.key = sums.contract_key
group by question, day, c.id
order by question, day, c.id;

select describe('daily', 'Sums for each question, day and contract. For counts with intervals, call volumes().', '{
    "question": "The question''s name.",
    "day": "The day on which the tickets were created, in the time zone of the settings.",
    "contract_id": "The contract of their scores; for cases without one, the present contract.",
    "cases": "How many cases.",
    "scored": "How many of them have a score.",
    "expected_positives": "The sum of p: how many of the scored ones should be a yes, or a right pick.",
    "expected_positives_raw": "The sum of p_raw."
}');
