-- A map's one test on its holdout.

-- name: find
select result from backscore.release where map_key = %(key)s;

-- name: store
insert into backscore.release (map_key, result) values (%(key)s, %(result)s);
