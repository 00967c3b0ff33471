-- The cases that `try` asks about.

-- name: random_cases
select key, revision, case_id from backscore.ticket order by random() limit %(count)s;
