-- Giving scores their learned values.

-- name: is_due
select exists (select from backscore.due_learning);

-- name: take_work
with taken as materialized (
    select id from backscore.learning_work order by fresh desc, id desc limit 1 for update skip locked
)
delete from backscore.learning_work w using taken where w.id = taken.id returning contract_key, case_keys;

-- name: plan
select backscore.plan_learning(%(contract)s);

-- name: serve_applied
select backscore.serve_applied_learners();

-- name: at_work
-- The learner that serves, then the one that is to take over.
select learner_key, next_key from backscore.learning where contract_key = %(contract)s;

-- name: lacking
-- The shown scores of these cases that have no value from the series. A yes-or-no score is read as [no, yes].
select s.case_key, s.revision, s.answer_id, coalesce(s.choice, 2) as picked,
       coalesce(a.probabilities, array[10000 - s.score, s.score]::smallint[]) as probabilities
from (select distinct unnest(%(keys)s::bigint[])) wanted (key)
cross join lateral (
    select * from backscore.score
    where (case_key, question_key, shown_until) = (wanted.key, %(question)s, 'infinity') offset 0
) s
cross join lateral (select probabilities from backscore.answer where id = s.answer_id offset 0) a
where s.contract_key = %(contract)s and not exists (
    select from backscore.learned v
    where (v.case_key, v.series_key, v.revision, v.answer_id) = (s.case_key, %(series)s, s.revision, s.answer_id)
    offset 0
)
order by s.case_key;

-- name: store
-- `distributions` holds each case's probabilities, end to end.
insert into backscore.learned (case_key, answer_id, revision, series_key, learner_key, p, best, p_best, level,
                               distribution)
select v.case_key, v.answer_id, v.revision, %(series)s, %(learner)s, v.p, v.best, v.p_best, v.level,
       (%(distributions)b::float8[])[(position - 1) * %(options)s + 1 : position * %(options)s]::real[]
from unnest(%(keys)s::bigint[], %(answers)s::bigint[], %(revisions)s::integer[], %(p)b::float8[],
            %(best)s::smallint[], %(p_best)b::float8[], %(level)b::float8[])
     with ordinality v (case_key, answer_id, revision, p, best, p_best, level, position)
where exists (select from backscore.revision r where (r.case_key, r.number) = (v.case_key, v.revision) offset 0)
on conflict do nothing;
