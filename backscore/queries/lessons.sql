-- What a refit learns from text, and the learner that a release tests.

-- name: latest_learner
select learner_key from backscore.lesson where contract_key = %(contract)s order by map_key desc limit 1;

-- name: is_due
-- An erasure took the weights of the newest learner, and no refit has replaced it yet.
select exists (
    select from backscore.wanted_learner where contract_key = %(contract)s and erased_at is not null
);

-- name: saw_other_cases
select exists (
    select case_key from backscore.learner_case where learner_key = %(learner)s
    except select unnest(%(keys)s::bigint[])
);

-- name: renew_if_erased
-- A learner that lost a case during this refit needs another one after it.
update backscore.learner set erased_at = clock_timestamp()
where key = %(learner)s and not exists (select from backscore.learner_weights where learner_key = %(learner)s);

-- name: drop_erased_cases
-- The second condition spares reading the table when no learner was erased.
delete from backscore.learner_case
where learner_key = any (array(
    select key from backscore.learner where contract_key = %(contract)s and erased_at is not null
)) and exists (select from backscore.learner where contract_key = %(contract)s and erased_at is not null);

-- name: add
insert into backscore.lesson (map_key, contract_key, learner_key, reason, figures, out_of_fold, counts)
values (%(map)s, %(contract)s, %(learner)s, %(reason)s, %(figures)s, %(out_of_fold)s, %(counts)s);

-- name: frozen
select w.learner_key, m.map_id from backscore.wanted_learner w join backscore.map m on m.key = w.map_key
where w.contract_key = %(contract)s;
