-- Whole distributions.

-- name: raw_distributions
-- Packed, in the order asked. A yes-or-no question has the two options no and yes.
select coalesce(string_agg(
    (select string_agg(int2send(p), '' order by position)
     from unnest(found.probabilities) with ordinality o (p, position)),
    '' order by wanted.position
), '')
from unnest(%(keys)s::bigint[], %(revisions)s::integer[]) with ordinality wanted (key, revision, position)
cross join lateral (
    select case when s.choice is null then array[10000 - s.score, s.score]::smallint[]
                else (select probabilities from backscore.answer where id = s.answer_id) end
    from backscore.score s
    where (s.case_key, s.question_key) = (wanted.key, %(question)s)
      and s.contract_key = %(contract)s and s.revision = wanted.revision
    order by s.void limit 1
) found (probabilities);
