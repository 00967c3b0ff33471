-- The columns that are audited for leaks.

-- name: staged_lines
select key, line from staged join backscore.ticket using (case_id);

-- name: newest_unlabelled
select key from (select key from backscore.ticket order by created_at desc limit 50 * %(count)s) t
where not exists (
    select from backscore.label_event e
    where (e.case_key, e.label_set) = (t.key, %(label_set)s) and e.retracted_at is null offset 0
)
limit %(count)s;

-- name: known_leaks
select leaking_fields from backscore.contract where key = %(key)s;

-- name: columns
select array(
    select case when length(cell) > 2 * %(end)s then left(cell, %(end)s) || right(cell, %(end)s) else cell end
    from unnest(%(columns)s::text[]) name, coalesce(r.fields ->> name, t.attributes ->> name, '') cell
)
from unnest(%(keys)s::bigint[]) with ordinality wanted (key, position)
left join backscore.ticket t using (key)
left join backscore.revision r on (r.case_key, r.number) = (t.key, t.first_revision)
order by position;
