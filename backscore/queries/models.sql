-- The models that the database knows.

-- name: find
select key, name, declared, observed from backscore.model where key = %(key)s;

-- name: present
select model_key from backscore.installation;

-- name: unverified_servers
select url from backscore.server where last_answer > verified_answer;

-- name: all
select key from backscore.model order by key desc;
