-- Storing the cases and labels of a staged file.

-- name: accept_corrections
update backscore.ticket set first_revision = revision where key = any (%(keys)s) and first_revision <> revision;

-- name: record_opening_comments
-- Returns the cases whose text was that of a comment which has now turned out not to be the opening one.
with opening as materialized (
    select t.key, s.rank, s.updated_at from staged s join backscore.ticket t using (case_id)
    where s.rank is not null for key share of t
), recorded as (
    insert into backscore.opening_comment as known (case_key, rank, written_at) select * from opening
    on conflict (case_key) do update set rank = excluded.rank, written_at = excluded.written_at
    where (known.rank, known.written_at) is distinct from (excluded.rank, excluded.written_at)
)
select key from opening join backscore.opening_comment before on before.case_key = key
where (opening.rank, opening.updated_at + interval '1 minute') < (before.rank, before.written_at);

-- name: next_number
select nextval('backscore.import_number');

-- name: put_cases
select * from backscore.put_cases(array(
    select backscore.incoming_case(case_id, fields, created_at, attributes, case when %(dated)s then updated_at end)
    from staged
    where position between %(first)s and %(last)s order by position
), live => false);

-- name: put_labels
-- A row that is older than its stored ticket labels only a case that has no label.
select backscore.put_labels(q.key, array(
    select backscore.new_label(case_id, truth, labeled_at, labeled_by, case when %(dated)s then updated_at end)
    from staged, backscore.read_label(%(spellings)s::jsonb, labels ->> q.name) truth
    where position between %(first)s and %(last)s and truth is not null
      and not (%(dated)s and updated_at is not null and exists (
          select from backscore.ticket t, backscore.contract c
          where t.case_id = staged.case_id and t.updated_at > staged.updated_at and c.key = q.contract_key
            and exists (select from backscore.current_label where (label_set, case_key) = (c.label_set, t.key) offset 0)
          offset 0
      ))
), %(source)s, %(number)s::integer, %(exported)s)
from backscore.question q where q.name = %(name)s;

-- name: analyze
analyze (skip_locked) backscore.ticket, backscore.queue, backscore.label_event;

-- name: follow_up
select backscore.queue_sample(key), backscore.want_refit(key) from backscore.question where active;

-- name: edited_cases
select t.key from staged join backscore.ticket t using (case_id)
where t.revision <> t.first_revision;

-- name: count_labelled_edits
select count(*) from staged join backscore.ticket t using (case_id)
where t.revision <> t.first_revision and exists (select from backscore.label_event where case_key = t.key offset 0);

-- name: edited_texts
select * from (
    select t.key,
           (select fields from backscore.revision where (case_key, number) = (t.key, t.first_revision)),
           (select fields from backscore.revision where (case_key, number) = (t.key, t.revision))
    from staged join backscore.ticket t using (case_id) where t.revision <> t.first_revision offset 0
) pair (key, first, present)
where octet_length(first::text) > length(first::text)  -- ASCII reads the same in all of them
;
