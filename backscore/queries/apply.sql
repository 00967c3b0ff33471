-- Storing the settings.

-- name: lock_source
select from backscore.source_state for no key update;

-- name: drop_attributes
update backscore.ticket set attributes = attributes - %(names)s::text[] where attributes ?| %(names)s;

-- name: lock_scoring
select backscore.lock_scoring();

-- name: store_settings
update backscore.installation
set settings = %(settings)s, model_key = %(model)s, blank_fields = %(blank)s, timezone = %(timezone)s,
    since = coalesce(%(since)s::timestamptz, '-infinity');

-- name: deactivate_question
update backscore.question set active = false where name = %(name)s returning key;

-- name: drop_question_claims
delete from backscore.claim where question_key = %(key)s;

-- name: drop_question_queue
delete from backscore.queue where question_key = %(key)s;

-- name: name_contracts
select backscore.name_contracts();

-- name: add_model
insert into backscore.model (name, declared, observed)
values (%(name)s, %(declared)s, %(observed)s) returning key;

-- name: vouch_for_answers
update backscore.server set verified_answer = last_answer where url = any (%(urls)s);

-- name: void_unverified
select backscore.void_unverified(key) from backscore.server;

-- name: drop_claims
delete from backscore.claim;

-- name: distrust_servers
update backscore.server set state = 'unchecked', reason = null, retry_at = '-infinity';

-- name: unlist_servers
update backscore.server set listed = false where url <> all (%(urls)s);

-- name: list_servers
insert into backscore.server (url) select unnest(%(urls)s::text[])
on conflict (url) do update set listed = true, state = 'unchecked', reason = null where not server.listed;

-- name: add_slots
insert into backscore.slot select key, generate_series(1, %(count)s) from backscore.server
on conflict do nothing;

-- name: retire_slots
update backscore.slot set retired = number > %(count)s;

-- name: question_is_active
select active from backscore.question where name = %(name)s;

-- name: store_question
insert into backscore.question (name, spellings, refit_every) values (%(name)s, %(spellings)s, %(every)s)
on conflict (name) do update
set active = true, spellings = excluded.spellings, refit_every = excluded.refit_every, refit_wanted_at = now(),
    paused_reason = null, retry_at = '-infinity'
returning key;

-- name: join_label_sets
with contracts as (update backscore.contract set label_set = %(into)s where label_set = %(outgoing)s)
update backscore.label_event set label_set = %(into)s where label_set = %(outgoing)s;

-- name: store_contract
insert into backscore.contract (question_key, model_key, terms_sha256, type, asked, options, fields, max_chars,
                                preprocessing, label_rule, label_set)
values (%(key)s, %(model)s, %(sha)s, %(type)s, %(asked)s, %(options)s, %(fields)s, %(max_chars)s,
        %(preprocessing)s, %(label_rule)s,
        coalesce(%(label_set)s::integer, nextval('backscore.label_set_number')))
on conflict (question_key, model_key, terms_sha256) do update set label_set = excluded.label_set
returning key;

-- name: move_to_contract
select backscore.move_to_contract(%(key)s, %(contract)s);

-- name: source_label_sets
select c.label_set from backscore.question q join backscore.contract c on c.key = q.contract_key
where q.name = any (%(names)s) order by q.key;

-- name: source_reading
select reading from backscore.source_state;

-- name: reset_source
delete from backscore.source_state; delete from backscore.source_mark;

-- name: start_source
insert into backscore.source_state (reading) select %(reading)s where %(followed)s;

-- name: move_days
update backscore.ticket set day = created_at at time zone %(timezone)s
where day <> (created_at at time zone %(timezone)s)::date
  and %(timezone)s <> (select timezone from backscore.installation);
