-- The view `scores` as a file.

-- name: header
select * from backscore.scores limit 0;

-- name: session
set local timezone = 'UTC'; set local cursor_tuple_fraction = 1;

-- name: scores
select * from backscore.scores where question = coalesce(%(name)s, question);
