-- needs: maps/values
-- Which options are taken for which.

create or replace view confusion as
select q.name as question, m.map_id, c.options[pair.truth] as truth, c.options[pair.best] as best, pair.cases,
       pair.share, pair.share / sum(pair.share) over (partition by q.key, pair.truth) as share_of_truth,
       pair.share / sum(pair.share) over (partition by q.key, pair.best) as share_of_best, learner.learner_id
from question q
join contract c on c.key = q.serving_key
left join served_fit fit on fit.contract_key = c.key
left join learning on learning.contract_key = c.key and learning.series_key is not null
left join learner on learner.key = learning.learner_key
left join map m on m.key = c.map_key
join confusion_count pair on pair.map_key = coalesce(learning.map_key, fit.map_key)
                         and pair.served = case when learning.map_key is null then fit.served else 'learned' end
where q.active;

select describe('confusion', 'For choice and score questions: the true option against `best`, on the labelled cases '
    'before the cutoff, each predicted without its own label. A pair that never occurs has no row.', '{
    "question": "The question''s name.",
    "map_id": "The map in use. Null for the raw score.",
    "truth": "The option that the label names.",
    "best": "The likeliest option after calibration.",
    "cases": "Distinct labelled cases.",
    "share": "The share of all tickets that they stand for.",
    "share_of_truth": "Their share of the tickets with this true option. Where best is right, that is its recall.",
    "share_of_best": "Their share of the tickets with this best. Where best is right, that is its precision.",
    "learner_id": "The text classifier behind best, if there is one."
}');
