-- Claiming work and storing its outcomes.

-- name: pause
update backscore.installation set paused = %(what)s;

-- name: resume
update backscore.installation set paused = null;

-- name: retry
select backscore.retry_failures(%(key)s);

-- name: claim
select * from backscore.claim_work(%(lease)s, %(size)s);

-- name: claimed_texts
select * from backscore.claimed_texts(%(lease)s);

-- name: store
select backscore.store_outcomes(%(lease)s, %(answers)s, %(blames)s, %(in_flight)s);
