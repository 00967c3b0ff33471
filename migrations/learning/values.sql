-- What other views need to know of the learner that serves.

-- The shown scores whose learned value is still to come.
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
