-- Storing the settings.

-- name: lock_settings
select settings_version from backscore.installation for no key update;

-- name: drop_notes
-- The rebuild that follows sees these writers' work, and need not be told of it.
delete from backscore.recent_write where ctid = any (array(
    select ctid from backscore.recent_write where settings_version = %(version)s for update skip locked
));

-- name: lock_source
select from backscore.source_state for no key update;

-- name: drop_attributes
update backscore.ticket set attributes = attributes - %(names)s::text[] where attributes ?| %(names)s;

-- name: lock_scoring
-- Without a time-out for idling: a first import sets the database up and then reads its file in the same transaction.
select backscore.lock_scoring();

-- name: store_settings
update backscore.installation
set settings = %(settings)s, model_key = %(model)s, blank_fields = %(blank)s, timezone = %(timezone)s,
    since = coalesce(%(since)s::timestamptz, '-infinity'), settings_version = settings_version + 1;

-- name: deactivate_question
update backscore.question set active = false where name = %(name)s returning key;

-- name: drop_question_claims
delete from backscore.claim where question_key = %(key)s;

-- name: name_contracts
select backscore.name_contracts();

-- name: question_is_active
select active from backscore.question where name = %(name)s;

-- name: store_question
insert into backscore.question (name, spellings, refit_every) values (%(name)s, %(spellings)s, %(every)s)
on conflict (name) do update
set active = true, spellings = excluded.spellings, refit_every = excluded.refit_every,
    paused_reason = null, retry_at = '-infinity'
returning key;

-- name: new_label_set
select nextval('backscore.label_set_number');

-- name: join_labels
select backscore.join_labels(%(outgoing)s, %(into)s);

-- name: join_label_sets
with contracts as (update backscore.contract set label_set = %(into)s where label_set = %(outgoing)s),
     earlier as (update backscore.joined_label_set set joined_to = %(into)s where joined_to = %(outgoing)s)
insert into backscore.joined_label_set (label_set, joined_to) values (%(outgoing)s, %(into)s);

-- name: has_labels
select exists (select from backscore.current_label where label_set = %(set)s);

-- name: store_contract
insert into backscore.contract (question_key, model_key, terms_sha256, type, asked, options, fields, max_chars,
                                preprocessing, label_rule, label_set)
values (%(key)s, %(model)s, %(sha)s, %(type)s, %(asked)s, %(options)s, %(fields)s, %(max_chars)s,
        %(preprocessing)s, %(label_rule)s, %(label_set)s)
on conflict (question_key, model_key, terms_sha256) do update set label_set = excluded.label_set
returning key;

-- name: move_to_contract
select backscore.move_to_contract(%(key)s, %(contract)s, %(has_labels)s);

-- name: source_reading
select reading from backscore.source_state;

-- name: reset_source
delete from backscore.source_state;
delete from backscore.source_change;
delete from backscore.source_mark;
delete from backscore.source_deletion;

-- name: start_source
insert into backscore.source_state (reading) values (%(reading)s);

-- name: agree_to_erasures
update backscore.source_state set erasures_agreed = greatest(erasures_agreed, %(cases)s), sweep_wanted_at = now();

-- name: move_days
update backscore.ticket set day = created_at at time zone %(timezone)s
where day <> (created_at at time zone %(timezone)s)::date
  and %(timezone)s <> (select timezone from backscore.installation);

-- name: catch_up
select backscore.catch_up();

-- name: queue_samples
select backscore.queue_sample(key) from backscore.question where active;
