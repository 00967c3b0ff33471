-- The models that the database knows.

-- name: find
select key, name, declared, observed from backscore.model where key = %(key)s;

-- name: all
select key, name, declared, observed from backscore.model
order by key = (select model_key from backscore.installation) desc, key desc;

-- name: add
insert into backscore.model (name, declared, observed) values (%(name)s, %(declared)s, %(observed)s) returning key;

-- name: rename
update backscore.model set name = %(name)s where key = %(key)s and name <> %(name)s;

-- name: unverified_servers
select url from backscore.server where last_answer > verified_answer;
