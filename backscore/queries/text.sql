-- The texts of stored cases.

-- name: sent
select sent.text
from unnest(%(keys)s::bigint[], %(revisions)s::integer[]) with ordinality wanted (case_key, revision, position)
left join lateral (
    select fields from backscore.revision where (case_key, number) = (wanted.case_key, wanted.revision)
    offset 0  -- by index, whatever the statistics say
) r on true
cross join backscore.sent_text(
    wanted.case_key, wanted.revision, r.fields, %(names)s::text[], %(preprocessing)s::text, %(max_chars)s::integer
) sent
order by position;

-- name: fields
select coalesce((
    select jsonb_object_agg(name, r.fields ->> name) from backscore.revision r, unnest(%(names)s::text[]) name
    where (r.case_key, r.number) = (wanted.case_key, wanted.revision)
), '{}')
from unnest(%(keys)s::bigint[], %(revisions)s::integer[]) with ordinality wanted (case_key, revision, position)
order by position;

-- name: store
select backscore.store_prepared(%(texts)s);
