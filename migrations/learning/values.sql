-- What other views need to know of the learner that serves.

-- The out-of-fold figures of the learner that serves, which stand in for its map's.
create view serving_lesson as
select g.contract_key, l.learner_id, e.out_of_fold, e.counts
from learning g
join learner l on l.key = g.learner_key
join lesson e on e.map_key = g.map_key;
