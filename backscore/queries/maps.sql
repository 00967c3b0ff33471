-- Storing and finding maps, and putting one to use.

-- name: list
select map_id, method, fit_count, fit_positives, to_char(cutoff, 'YYYY-MM-DD HH24:MI'), contract_id,
       concat_ws(', ', case when active then 'in use' end, case when pinned then 'pinned' end,
                 case when released then 'released' end, case when synthetic then 'synthetic' end),
       (select learner_id from backscore.learners l where l.map_id = m.map_id limit 1)
from backscore.maps m order by question, version;

-- name: serving_counts
select map_id, mapped, counts, learner_id from backscore.serving_evidence where question = %(name)s;

-- name: next_version
select coalesce(max(version), 0) + 1 from backscore.map where question_key = %(key)s;

-- name: store
insert into backscore.map (map_id, question_key, contract_key, version, cutoff, document,
                           out_of_fold, counts)
values (%(map_id)s, %(question)s, %(contract)s, %(version)s, %(cutoff)s, %(document)s,
        %(out_of_fold)s, %(counts)s)
returning key, created_at;

-- name: find
select key, contract_key, document, created_at from backscore.map where map_id = %(id)s;

-- name: in_use
select m.map_id from backscore.contract c join backscore.map m on m.key = c.map_key where c.key = %(key)s;

-- name: can_serve
select exists (select from backscore.question where active and %(key)s in (contract_key, serving_key));

-- name: serving_and_present
select c.key, c.map_pinned from backscore.question q
join backscore.contract c on c.key in (q.serving_key, q.contract_key)
where q.key = %(question)s order by c.key = q.serving_key desc;

-- name: last_fitted
select (select map_id from backscore.map where key = r.map_key) from backscore.completed_refit r
where r.contract_key = %(key)s and r.outcome <> 'unchanged' order by r.id desc limit 1;

-- name: use
update backscore.contract set map_key = %(map)s, map_pinned = %(pinned)s where key = %(key)s;

-- name: find_equal
select map_id from backscore.maps
where contract_id = %(id)s and x = %(x)s::float8[] and y = %(y)s::float8[]
  and fit_data_sha256 is not distinct from %(sha)s;

-- name: levels
-- Of the map that serves, then of the one before it that had fewer labels.
with serving as (
    select m.* from backscore.serving_evidence e join backscore.map m using (map_id) where e.question = %(name)s
      -- The raw score has no fit to speak for it once the labels are gone.
      and (e.mapped or 'no map' <> (
          select outcome from backscore.completed_refit where contract_key = m.contract_key order by id desc limit 1
      ))
)
select counts -> 'level' as level, (document ->> 'fit_count')::integer as labels from (
    select key, counts, document from serving
    union all (
        select m.key, m.counts, m.document from backscore.map m, serving
        where m.contract_key = serving.contract_key and m.key < serving.key
          and (m.document ->> 'fit_count')::integer < (serving.document ->> 'fit_count')::integer
        order by m.key desc limit 1
    )
) both_maps
order by key desc;

-- name: released_in_use
select m.map_id from backscore.contract c
join backscore.map m on m.key = c.map_key
join backscore.release r on r.map_key = m.key
where c.key = %(key)s;
