-- Counts, and what stands in their way.

-- name: volumes
select * from backscore.volumes(%(question)s, %(period)s, %(attribute)s, %(since)s::date, %(until)s::date);

-- name: fit
select c.map_pinned and c.map_key is null as raw_is_pinned, f.map_key is not null as is_fitted,
       f.fitted_since is null as is_unchecked, c.options is not null and f.level_sd is null as is_curve_of_pick
from backscore.question q
join backscore.contract c on c.key = q.serving_key
left join backscore.served_fit f on f.contract_key = c.key
where q.name = %(question)s;

-- name: distrust
select reason from backscore.map_health where name = %(question)s and not ok;
