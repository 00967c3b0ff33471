-- What the HTTP API reads and writes.

-- name: submit_each
select * from backscore.submit_each(
    %(ids)s::text[], %(fields)s::text[], %(times)s::text[], %(attributes)s::text[]
);

-- name: scores_of
select * from backscore.scores_of(%(ids)s::text[]);

-- name: what_exists
select exists (select from backscore.ticket where case_id = backscore.stored_case_id(%(case_id)s) collate "C")
           as has_case,
       array(select name from backscore.question where active order by key) as questions;

-- name: label
select backscore.label(%(case_id)s, %(question)s, %(value)s::text, %(labeled_at)s::timestamptz, %(labeller)s);

-- name: events
select * from backscore.events(%(after)s::text, %(limit)s::integer);

-- name: is_healthy
select bool_and(ok) from backscore.health;
