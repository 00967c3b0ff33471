-- A file's rows in the temporary table `staged`: reducing them to one row a ticket, and checking them.

-- name: create
-- Where rows are comments, updated_at is at first the comment's time. A mark is deleted, private or agent.
create temporary table staged (
    position integer, line integer, created_at timestamptz, labeled_at timestamptz, updated_at timestamptz,
    case_id text collate "C", labeled_by text, mark text, fields jsonb, attributes jsonb, labels jsonb
) on commit drop;
alter table staged alter fields set storage external;
set local work_mem = '64MB';
set local jit = off;

-- name: copy
copy staged from stdin (format binary);

-- name: index
create index on staged (position);

-- name: mend_decimal_ids
-- Tools that take ids for numbers write 1001 as 1001.0. An id that is known in that form keeps it.
update staged s set case_id = left(case_id, -2)
where case_id like '%%.0' and substr(case_id, length(%(prefix)s::text) + 1) ~ '^[0-9]+\.0$'
  and not exists (select from backscore.ticket t where t.case_id = s.case_id offset 0)
  and not exists (select from backscore.tombstone, backscore.installation i
                  where id_sha256 = backscore.tombstone_for(s.case_id, i.id) offset 0);

-- name: number_equal_tickets
-- Rows with the same time and text are given the same id, but each is a ticket.
update staged s set case_id = s.case_id || '-' || equal.number
from (select position, row_number() over (partition by case_id order by position) as number from staged) equal
where equal.number > 1 and equal.position = s.position;

-- name: keep_latest_versions
delete from staged where position = any (array(
    select position from (
        select position, lead(position) over (partition by case_id order by updated_at nulls first, position) as later
        from staged
    ) each_row where later is not null
));

-- name: share_labels
-- A ticket's label may stand on any of its comments. The latest counts.
update staged s set labels = s.labels || latest.labels
from (
    select case_id, jsonb_object_agg(key, value order by updated_at, position) as labels
    from staged, jsonb_each_text(labels) where btrim(value) <> '' group by case_id
) latest
where latest.case_id = s.case_id and not s.labels @> latest.labels;

-- name: add_ranks
alter table staged add rank smallint default 0;

-- name: rank_comments
-- A customer's comment with some text has rank 0.
update staged
set rank = 2 * coalesce(array_position(array['agent', 'deleted', 'private'], mark), 0)
           + (btrim(fields ->> %(body)s) = '')::integer
where mark is not null or btrim(fields ->> %(body)s) = '';

-- name: keep_opening_messages
delete from staged where position = any (array(
    select position from (
        select position, row_number() over (partition by case_id order by rank, updated_at, position) as place
        from staged
    ) each_row where place > 1
));

-- name: pass_over_later_comments
-- An export of this week's comments lacks the opening message of last week's ticket. Times within a minute are one
-- comment's, since some exports drop the seconds.
update staged s set fields = '{}', created_at = null, rank = null
from backscore.ticket t left join backscore.opening_comment o on o.case_key = t.key
where t.case_id = s.case_id
  and (s.rank, s.updated_at - interval '1 minute')
      > (coalesce(o.rank, 0), coalesce(o.written_at, case when t.timed then t.created_at end));

-- name: drop_marked
with dropped as (
    delete from staged where mark in ('deleted', 'private') returning case_id, mark, updated_at
), remembered as (
    insert into backscore.deletion_mark as known (id_sha256, marked_at)
    select backscore.tombstone_for(case_id, i.id), least(updated_at, now()) from dropped, backscore.installation i
    where mark = 'deleted' order by 1
    on conflict (id_sha256) do update set marked_at = excluded.marked_at where known.marked_at < excluded.marked_at
)
select count(*) filter (where mark = 'deleted'),
       count(*) filter (where mark = 'deleted'
                          and exists (select from backscore.ticket t where t.case_id = dropped.case_id offset 0)),
       count(*) filter (where mark = 'private')
from dropped;

-- name: drop_deleted_elsewhere
-- A row that was updated after its mark is that of a ticket that was restored.
delete from staged s
where (select exists (select from backscore.deletion_mark))
  and (select marked_at from backscore.deletion_mark
       where id_sha256 = backscore.tombstone_for(s.case_id, (select id from backscore.installation)))
      >= coalesce(updated_at, '-infinity')
  and not exists (select from backscore.ticket t where t.case_id = s.case_id offset 0);

-- name: shared_ids
-- Up to 300 tickets that are both staged and stored, with the fields that both have.
-- An equal time that many of them share, such as a bare date, tells nothing, and so counts as no time.
select case_id, coalesce(texts.stored, '') as stored, coalesce(texts.staged, '') as staged,
       case when apart <> '0' or count(*) over (partition by created_at) < %(many)s then apart end as apart
from (
    select s.case_id, s.fields, t.key, t.revision, t.created_at,
           case when t.timed then s.created_at - t.created_at end as apart
    from staged s
    cross join lateral (select * from backscore.ticket where case_id = s.case_id offset 0) t
    where (select exists (select from backscore.ticket))
    limit 300
) shared
cross join lateral (
    select string_agg(left(r.fields ->> name, 2000), ' ') as stored, string_agg(left(value, 2000), ' ') as staged
    from backscore.revision r, jsonb_each_text(shared.fields) field (name, value)
    where (r.case_key, r.number) = (shared.key, shared.revision) and r.fields ->> name <> ''
) texts;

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

-- name: disagreement
select count(*), coalesce((array_agg(s.case_id order by s.position))[:5], '{}')
from backscore.question q join backscore.contract c on c.key = q.contract_key, staged s
where q.name = %(name)s and backscore.read_label(%(spellings)s::jsonb, s.labels ->> %(name)s) <> (
    select value from backscore.current_label
    where label_set = c.label_set and case_key = (select key from backscore.ticket where case_id = s.case_id)
);

-- name: sample
select fields from staged
where position = any (array(select generate_series(1, (select max(position) from staged), %(step)s::integer)));

-- name: first_fields
select fields from staged order by position limit %(most)s;
