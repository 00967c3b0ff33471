-- Waiting for locks.

-- name: briefly
-- Less than the second after which Postgres looks for a deadlock. And a frozen process keeps no lock for long.
set local lock_timeout = '500ms';
set local idle_in_transaction_session_timeout = '10s';
