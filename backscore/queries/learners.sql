-- Stored learners, and what they read.

-- name: find
select l.learner_id, coalesce(l.series_key, l.key) as series_key, l.attributes, w.id as weights_id
from backscore.learner l left join backscore.learner_weights w on w.learner_key = l.key
where l.key = %(key)s;

-- name: weights
select coalesce((select arrays from backscore.learner_weights where learner_key = %(key)s), '');

-- name: weights_at_work
select w.id from backscore.learning g join backscore.learner_weights w on w.learner_key in (g.learner_key, g.next_key);

-- name: readings
-- For those of the cases that the learner was trained on: the place among `keys` from 0, the fold and the reading.
select coalesce(string_agg(int4send(position::integer - 1) || int2send(c.fold) || c.reading, ''), '')
from unnest(%(keys)s::bigint[]) with ordinality wanted (key, position)
join backscore.learner_case c on (c.case_key, c.learner_key) = (wanted.key, %(learner)s);

-- name: attributes
select array(select coalesce(t.attributes ->> name, '') from unnest(%(names)s::text[]) name)
from unnest(%(keys)s::bigint[]) with ordinality wanted (key, position)
left join backscore.ticket t using (key)
order by position;

-- name: stored_values
select position - 1 as position, coalesce(v.distribution, array[1 - v.p, v.p]::real[]) as distribution
from unnest(%(keys)s::bigint[], %(revisions)s::integer[]) with ordinality wanted (key, revision, position)
cross join lateral (
    select * from backscore.learned
    where (case_key, series_key, revision) = (wanted.key, %(series)s, wanted.revision) limit 1
) v;

-- name: add
-- It takes the number of the map that it first goes with.
insert into backscore.learner (learner_id, contract_key, series_key, attributes)
select q.name || '-text-v' || m.version, m.contract_key, %(series)s, %(attributes)s::text[]
from backscore.map m join backscore.question q on q.key = m.question_key
where m.key = %(map)s
returning key;

-- name: add_cases
-- `readings` holds each case's, end to end.
insert into backscore.learner_case (case_key, learner_key, revision, fold, reading)
select r.case_key, %(learner)s, r.number, fold,
       substr(%(readings)b, (position::integer - 1) * %(size)s + 1, %(size)s)
from unnest(%(keys)s::bigint[], %(revisions)s::integer[], %(folds)s::smallint[])
     with ordinality trained (key, revision, fold, position)
join backscore.revision r on (r.case_key, r.number) = (trained.key, trained.revision);

-- name: add_weights
insert into backscore.learner_weights (learner_key, arrays) values (%(learner)s, %(arrays)b);
