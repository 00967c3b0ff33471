-- Locks, clocks and the state of the schema.

-- name: allow_idling
set local idle_in_transaction_session_timeout = 0;

-- name: lock_scoring
set local idle_in_transaction_session_timeout = '10s'; select backscore.lock_scoring();

-- name: has_settings
select settings is not null from backscore.installation;

-- name: lacks_schema
select to_regclass('backscore.alembic_version') is null;

-- name: schema_revision
select version_num from backscore.alembic_version;

-- name: settings
select settings::text from backscore.installation;

-- name: lock_out_erasure
select backscore.lock_erasure(shared => true);

-- name: now
select now();

-- name: clock
select clock_timestamp();

-- name: no_jit
set local jit = off;

-- name: lock_question
select pg_advisory_xact_lock(hashtext('backscore.question'), %(key)s);

-- name: version
select version from backscore.installation;

-- name: use_iso_dates
set datestyle = 'ISO';

-- name: is_stricter
select current_setting('default_transaction_isolation') in ('repeatable read', 'serializable');
