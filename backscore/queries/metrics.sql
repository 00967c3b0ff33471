-- What /metrics reports. None of it grows with the number of cases.

-- name: questions
select p.question, p.pending, p.scored, p.failed, p.before_since,
       extract(epoch from now() - m.created_at)::float8 as map_age
from backscore.progress p left join backscore.map m using (map_id);

-- name: health
select component, name, ok, extract(epoch from now() - at)::float8 as age from backscore.health;

-- name: servers
select * from backscore.server_totals where listed;
