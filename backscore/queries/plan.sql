-- What storing the settings would change. Nothing here writes.

-- name: settings_version
select settings_version from backscore.installation;

-- name: oldest_fields
select fields from backscore.revision order by case_key, number desc limit 1;

-- name: stored_attributes
select name from unnest(%(names)s::text[]) name
where exists (select from backscore.ticket where attributes ? name);

-- name: contract_history
select c.key from backscore.contract c join backscore.question q on q.key = c.question_key
where q.name = %(name)s order by c.key = q.contract_key desc, c.key desc;

-- name: orphan_label
select value from backscore.current_label where label_set = %(set)s and value <> all (%(truths)s) limit 1;

-- name: count_labels
select count(*) from backscore.current_label where label_set = %(set)s;

-- name: count_answered
select count(distinct case_key) from (
    select case_key, revision from backscore.score where contract_key = any (%(keys)s) and not void
    union all select case_key, revision from backscore.failure where contract_key = any (%(keys)s)
) done join backscore.ticket t on (t.key, t.revision) = (done.case_key, done.revision);

-- name: was_scored
select coalesce(sum(change), 0) > 0 from backscore.running_count where contract_key = any (%(keys)s);
