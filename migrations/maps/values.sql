-- A map's values, in the form in which the views read them.

-- Copies the parts of a new map's document that the views need.
create function unpack_map() returns trigger
language plpgsql set search_path = backscore, pg_temp as $$
begin
    select options.slope, options.offsets, d.fitted_since,
           -- A curve knows how often the pick is right, which says nothing of how common each option is.
           case when c.options is not null then options.level_sd when d.level_sd is not null then array[d.level_sd] end
    into new.option_slope, new.option_offsets, new.fitted_since, new.level_sd
    from contract c
    cross join json_to_record(new.document) d (options json, level_sd float8, fitted_since timestamptz)
    left join json_to_record(d.options) options (slope float8, offsets float8[], level_sd float8[]) on true
    where c.key = new.contract_key;
    return new;
end $$;

create trigger unpack_map before insert on map for each row execute function unpack_map();

-- Each stretch of a map between two knots, from the first score that lies on it. The flat ends are stretches too.
create function store_map_segments(the_map integer) returns void language sql
begin atomic
    with knot as (
        select knot.x, knot.y, lead(knot.x) over ascending as next_x, lead(knot.y) over ascending as next_y,
               position
        from map
        cross join json_to_record(document) knots (x float8[], y float8[])
        cross join unnest(knots.x, knots.y) with ordinality knot (x, y, position)
        where key = the_map and not exists (select from map_segment where map_key = the_map)
        window ascending as (order by position)
    )
    insert into map_segment (map_key, first_score, x, y, slope)
    select distinct on (first_score) the_map, first_score, x, y, slope
    from (
        select 0, x, y, 0, 0 from knot where position = 1
        union all
        select round(x * 10000)::integer + (round(x * 10000) / 10000 < x)::integer, x, y,
               coalesce((next_y - y) / (next_x - x), 0), position
        from knot
    ) segment (first_score, x, y, slope, position)
    order by first_score, position desc;
end;

-- A map in use has its value for each of the 10,001 scores written out, so that the view `scores` only looks it up.
-- The arithmetic is that of numpy.interp.
create function put_map_to_use() returns trigger
language plpgsql set search_path = backscore, pg_temp as $$
begin
    insert into map_use (contract_key, since, map_key) values (new.key, clock_timestamp(), new.map_key);
    delete from map_point where place between old.map_key * 100000::bigint and old.map_key * 100000::bigint + 10000;
    perform store_map_segments(new.map_key);
    insert into map_point (place, p)
    select map_key * 100000::bigint + score, slope * (score / 10000::float8 - x) + y
    from (
        select *, lead(first_score, 1, 10001) over (order by first_score) - 1 as last_score
        from map_segment where map_key = new.map_key
    ) segment
    cross join generate_series(first_score, last_score) score;
    return null;
end $$;

create trigger put_map_to_use after update of map_key on contract
for each row when (old.map_key is distinct from new.map_key) execute function put_map_to_use();

-- Maps that were used before there were segments.
select store_map_segments(map_key) from map_use group by map_key;

-- The fit that vouches for a contract's probabilities: that of its map, or the last one if that found the raw score
-- as good as any map.
create view served_fit as
select c.key as contract_key, m.key as map_key, case when c.map_key is null then 'raw' else 'mapped' end as served,
       m.level_sd, m.fitted_since, m.cutoff
from contract c
join map m on m.key = coalesce(c.map_key, (
    select case when r.outcome = 'not promoted' and not c.map_pinned then r.map_key end from refit r
    where r.contract_key = c.key and r.outcome in ('promoted', 'not promoted', 'no map')
    order by r.id desc limit 1
));
