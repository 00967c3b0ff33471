-- Whether a refit is due, and the record of each attempt.

-- name: finish
update backscore.refit
set finished_at = clock_timestamp(), outcome = %(outcome)s, reason = %(reason)s,
    map_key = (select key from backscore.map where map_id = %(map_id)s)
where id = %(id)s;

-- name: mark_interrupted
update backscore.refit set outcome = 'interrupted', reason = 'Its process ended before it did.'
where outcome = 'running'
  and contract_key in (select key from backscore.contract where question_key = %(question)s);

-- name: begin
insert into backscore.refit (contract_key, fit_settings, cutoff, labelled)
values (%(contract)s, %(fit_settings)s, %(cutoff)s, %(labelled)s) returning id;

-- name: record_findings
update backscore.refit set duplicates_dropped = %(dropped)s, disagreeing_groups = %(split)s, biases = %(biases)s,
    awaits_sample = %(awaits_sample)s
where id = %(id)s;

-- name: stop_using_map
update backscore.contract set map_key = null where key = %(key)s and not map_pinned;

-- name: promote
update backscore.contract
set leaking_fields = %(leaks)s, map_key = case when map_pinned or %(held)s then map_key else %(winner)s end
where key = %(key)s returning map_pinned;

-- name: remember_labels
-- A weight that has hardly moved is left, or each refit would rewrite every row.
insert into backscore.seen_label (case_key, contract_key, revision, truth, weight, biased)
select key, %(contract)s, new.revision, new.truth, nullif(new.weight, 0), new.biased
from unnest(%(keys)s::bigint[], %(revisions)s::integer[], %(truths)s::smallint[], %(weights)s::real[], %(biased)s::boolean[])
    new (key, revision, truth, weight, biased)
join backscore.ticket using (key)
left join backscore.seen_label old on (old.case_key, old.contract_key) = (key, %(contract)s)
where (old.revision, old.truth, old.biased) is distinct from (new.revision, new.truth, new.biased)
   or abs(coalesce(old.weight, 0) - new.weight) > 0.01 * new.weight
on conflict (case_key, contract_key) do update
set revision = excluded.revision, truth = excluded.truth, weight = excluded.weight, biased = excluded.biased;

-- name: drop_unused_labels
delete from backscore.seen_label where contract_key = %(contract)s and case_key = any (array(
    select case_key from backscore.seen_label where contract_key = %(contract)s
    except select unnest(%(keys)s::bigint[])
));

-- name: last_completed
select * from backscore.completed_refit where contract_key = %(contract)s order by id desc limit 1;

-- name: due
select key, name from backscore.due_refit order by unfinished, key;

-- name: is_due
select exists (select from backscore.due_refit where key = %(key)s);

-- name: outgoing
select c.map_key from backscore.question q join backscore.contract c on c.key = q.serving_key
where q.key = %(key)s and q.serving_key <> q.contract_key;

-- name: record_check
update backscore.question set refit_checked_at = %(began_at)s, refit_waits_for = %(waits_for)s,
    refit_awaits_sample = %(awaits_sample)s, refit_wanted = refit_wanted or %(again)s
where key = %(key)s and contract_key = %(contract)s;

-- name: serve_present_contract
select backscore.serve_present_contract(%(key)s);

-- name: queue_what_was_missed
select backscore.rebuild_queue(%(key)s) from backscore.progress p
where p.question = %(name)s and (p.pending > p.before_since or %(unscored)s > 0)
  and not exists (select from backscore.server where last_answer > verified_answer)
  and backscore.lane_is_empty(%(key)s, 'new') and backscore.lane_is_empty(%(key)s, 'labelled')
  and backscore.lane_is_empty(%(key)s, 'sample')
  and not exists (select from backscore.claim where question_key = %(key)s)
  and not exists (
      select from backscore.queue
      where (question_key, lane) = (%(key)s, 'backlog')
        and created_at >= (select since from backscore.installation)
  );

-- name: want_now
select backscore.want_refits_now();

-- name: queue_sample
select backscore.queue_sample(%(key)s);

-- name: sample_is_scored
select backscore.lane_is_empty(%(key)s, 'sample');

-- name: drifted_at
select drifted_at from backscore.question where name = %(name)s;

-- name: follow_drift
update backscore.question set drifted_at = %(since)s where key = %(key)s and coalesce(drifted_at < %(since)s, true);

-- name: record_map_check
insert into backscore.map_check (map_key, checked_at, state, reason) values (%(map)s, now(), %(state)s, %(reason)s)
on conflict (map_key) do update set checked_at = now(), state = excluded.state, reason = excluded.reason;

-- name: bias_messages
select reason from backscore.labels_health where name = %(name)s and state = 'biased';

-- name: any_erased
select exists (
    select from unnest(%(keys)s::bigint[]) wanted (key)
    where not exists (select from backscore.ticket where key = wanted.key)
);
