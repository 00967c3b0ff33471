-- Staging a file's rows, checking them and storing them.

-- name: accept_corrections
update backscore.ticket set first_revision = revision where key = any (%(keys)s);

-- name: next_number
select nextval('backscore.import_number');

-- name: put_cases
select * from backscore.put_cases(array(
    select backscore.incoming_case(case_id, fields, created_at, attributes) from staged
    where position between %(first)s and %(last)s order by position
), live => false);

-- name: put_labels
select backscore.put_labels(q.key, array(
    select (case_id, truth, labeled_at)::backscore.incoming_label
    from staged, backscore.read_label(%(spellings)s::jsonb, labels ->> q.name) truth
    where position between %(first)s and %(last)s and truth is not null
), %(source)s, %(number)s::integer, %(exported)s)
from backscore.question q where q.name = %(name)s;

-- name: describe_texts
select count(distinct hash) filter (where length > 0) as different,
       count(*) filter (where length = 0) as empty,
       percentile_disc(array[0.5, 0.9, 0.99, 1]) within group (order by length) as lengths
from (
    select hashtextextended(text, 0) as hash, length(text)
    from staged, backscore.prepared_text(fields, %(fields)s::text[], %(max_chars)s::integer)
    offset 0
) texts;

-- name: analyze
analyze (skip_locked) backscore.ticket, backscore.queue, backscore.label_event;

-- name: note_new_labels
select backscore.want_refit(key) from backscore.question where name = any (%(names)s);

-- name: create_staged
create temporary table staged (
    position integer, line integer, created_at timestamptz, labeled_at timestamptz, case_id text collate "C",
    fields jsonb, attributes jsonb, labels jsonb
) on commit drop;
alter table staged alter fields set storage external;
set local work_mem = '64MB';
set local jit = off;

-- name: copy_staged
copy staged from stdin (format binary);

-- name: index_staged
create index on staged (position);

-- name: drop_repeated_ids
delete from staged where position = any (array(
    select position from (
        select position, lead(position) over (partition by case_id order by position) as later from staged
    ) each_row where later is not null
));

-- name: spellings
select spelled, backscore.read_label(spellings, spelled) as meaning, rows, line,
       spellings ->> 'hint' as hint
from (
    select labels ->> %(name)s as spelled, count(*) as rows, min(line) as line from staged group by 1
) found
cross join cast(%(spellings)s as jsonb) spellings
order by line;

-- name: first_unknown_case
select line, case_id from staged s
where not exists (select from backscore.ticket t where t.case_id = s.case_id)
  and not exists (select from backscore.tombstone, backscore.installation i
                  where id_sha256 = backscore.tombstone_for(s.case_id, i.id))
order by line limit 1;

-- name: count_overruled
select count(*) from backscore.question q join backscore.contract c on c.key = q.contract_key, staged s
where q.name = %(name)s and backscore.read_label(%(spellings)s::jsonb, s.labels ->> %(name)s) <> (
    select value from backscore.current_label
    where label_set = c.label_set and case_key = (select key from backscore.ticket where case_id = s.case_id)
);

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
