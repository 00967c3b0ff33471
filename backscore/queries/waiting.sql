-- Waiting for locks.

-- name: briefly
-- Less than the second after which Postgres looks for a deadlock.
set local lock_timeout = '500ms';
