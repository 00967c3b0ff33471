-- Counts, and what stands in their way.

-- name: volumes
select * from backscore.volumes(%(question)s, %(period)s, %(attribute)s, %(since)s::date, %(until)s::date);

-- name: standing
select c.map_pinned and c.map_key is null as raw_is_pinned, f.map_key is not null as is_fitted,
       f.level_sd is not null as level_is_known, f.fitted_since is null as is_unchecked
from backscore.question q
join backscore.contract c on c.key = q.serving_key
left join backscore.served_fit f on f.contract_key = c.key
where q.name = %(question)s;
