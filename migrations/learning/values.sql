-- The learned value of each score: now, in the past, and still to come.

create view learned_value as
select v.case_key, g.contract_key, v.revision, v.answer_id, l.learner_id, v.p, v.distribution, v.best, v.p_best,
       v.level, g.map_key, v.learned_at
from learning g
join learned v on v.series_key = g.series_key
join learner l on l.key = v.learner_key;

create view learner_period as
select contract_key, series_key, map_key,
       tstzrange(since, lead(since) over (partition by contract_key order by since)) as during
from learner_use;

create view learned_history as
select v.case_key, u.contract_key, v.revision, v.answer_id, l.learner_id, v.p, v.distribution, v.best, v.p_best,
       v.level, u.map_key, v.learned_at, u.during * tstzrange(v.learned_at, null) as during
from learner_period u
join learned v on v.series_key = u.series_key
join learner l on l.key = v.learner_key;

create view learned_to_come as
select s.case_key, s.question_key
from learning g
join score s on s.contract_key = g.contract_key and s.shown_until = 'infinity'
where g.can_apply and not exists (
    select from learned v
    where (v.case_key, v.series_key, v.revision, v.answer_id) = (s.case_key, g.series_key, s.revision, s.answer_id)
);

-- The out-of-fold figures of the learner that serves, which stand in for its map's.
create view serving_lesson as
select g.contract_key, l.learner_id, e.out_of_fold, e.counts
from learning g
join learner l on l.key = g.learner_key
join lesson e on e.map_key = g.map_key;
