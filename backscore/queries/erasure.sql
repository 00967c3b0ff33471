-- Forgetting cases.

-- name: lock_cases
select case_id from backscore.ticket where case_id = any (%(ids)s) for update;

-- name: already_forgotten
select case_id from unnest(%(ids)s::text[]) case_id, backscore.installation i
where exists (select from backscore.tombstone where id_sha256 = backscore.tombstone_for(case_id, i.id));

-- name: forget
select backscore.forget_cases(%(ids)s);

-- name: forget_earlier_revisions
select backscore.forget_earlier_revisions(%(id)s);
