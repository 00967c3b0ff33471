-- The texts that near-duplicates are found among.

-- name: recipes
select min(key) from backscore.contract where question_key = %(question)s
group by fields, max_chars, preprocessing order by bool_or(key = %(contract)s) desc;

-- name: read_memos
select string_agg(coalesce((
    select memo from backscore.signature
    where (case_key, recipe_key) = (wanted.text / %(revisions)s, %(recipe)s)
      and revision = wanted.text %% %(revisions)s and length(memo) = length(%(blank)s)
), %(blank)s), '' order by position)
from unnest(%(texts)s::bigint[]) with ordinality wanted (text, position);

-- name: read_texts
select prepared.text
from unnest(%(texts)s::bigint[]) with ordinality wanted (text, position)
join backscore.contract c on c.key = %(recipe)s
cross join backscore.prepared_text(
    (select fields from backscore.revision
     where (case_key, number) = (wanted.text / %(revisions)s, (wanted.text %% %(revisions)s)::integer)),
    c.fields, c.max_chars
) prepared
order by position;

-- name: save_memos
insert into backscore.signature (case_key, recipe_key, revision, memo)
select r.case_key, %(recipe)s, r.number, substr(%(memos)b, (position::integer - 1) * %(size)s + 1, %(size)s)
from unnest(%(texts)s::bigint[]) with ordinality fresh (text, position)
join backscore.revision r
  on (r.case_key, r.number) = (fresh.text / %(revisions)s, (fresh.text %% %(revisions)s)::integer)
on conflict (case_key, recipe_key) do update set revision = excluded.revision, memo = excluded.memo;
