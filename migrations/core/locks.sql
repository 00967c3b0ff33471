-- The advisory locks.

-- Everything that writes claims, answers, scores or a server's state holds this lock, for one statement a batch.
-- `submit` and `label` never take it and scoring never locks their rows, so the two cannot deadlock.
create function lock_scoring() returns void language sql
return pg_advisory_xact_lock(hashtext('backscore'), 1);

-- Erasure holds this alone; a refit shares it while it writes rows about cases. Take it before lock_scoring.
create function lock_erasure(shared boolean) returns void language sql
return case when shared then pg_advisory_xact_lock_shared(hashtext('backscore'), 2)
            else pg_advisory_xact_lock(hashtext('backscore'), 2) end;
