-- needs: maps/values
-- Keeps the tables `goal` and `serving` in step with the settings, the maps and the learners.

-- With calibrated probabilities, acting costs less than not acting from p = cost_fp / (cost_fp + cost_fn) on.
create function store_goals() returns trigger
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    with stated as (
        select q.key as question, act.precision, coalesce(threshold, cost_fp / (cost_fp + cost_fn)) as threshold,
               cost_fp is not null as from_costs
        from json_each(new.settings -> 'questions') q
        cross join json_to_record((q.value ->> 'act')::json)
            act ("precision" numeric, threshold float8, cost_fp float8, cost_fn float8)
        where q.value ->> 'act' is not null
    ), dropped as (
        delete from goal where question not in (select question from stated)
    )
    insert into goal (question, "precision", threshold, from_costs)
    select question, "precision", threshold, from_costs from stated
    on conflict (question) do update
    set ("precision", threshold, from_costs) = (excluded.precision, excluded.threshold, excluded.from_costs)
    where goal is distinct from excluded;
    perform settle_serving();
    return null;
end $$;

create trigger store_goals after update of settings on installation for each row execute function store_goals();

-- The least probability at which each option is decided. For a yes-or-no question the options are no and yes, and
-- a plain threshold leaves all below it to no. Costs are weighed only on probabilities that a fit vouches for.
create function thresholds_for(goal goal, options text[], the_map integer, the_served text) returns float8[]
language sql stable
return case
    when goal.precision is not null then (
        select thresholds from proven_threshold
        where (map_key, served) = (the_map, the_served) and "precision" >= goal.precision
        order by "precision" limit 1
    )
    when goal.threshold is null or (goal.from_costs and the_map is null) then null
    when options is null then array[0, goal.threshold]
    else array_fill(goal.threshold, array[cardinality(options)])
end;

create function settle_serving() returns void language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    insert into serving (contract_key, contract_id, options, has_levels, map_key, map_id, option_slope, option_offsets,
                         series_key, is_learning, thresholds, learned_thresholds)
    select c.key, c.id, c.options, c.type = 'score', c.map_key, m.map_id, m.option_slope, m.option_offsets,
           learning.series_key, coalesce(learning.can_apply and learning.series_key is not null, false),
           thresholds_for(goal, c.options, fit.map_key, fit.served),
           thresholds_for(goal, c.options, learning.map_key, 'learned')
    from contract c
    join question q on q.key = c.question_key
    left join map m on m.key = c.map_key
    left join served_fit fit on fit.contract_key = c.key
    left join learning on learning.contract_key = c.key
    left join goal on goal.question = q.name
    on conflict (contract_key) do update
    set (contract_id, map_key, map_id, option_slope, option_offsets, series_key, is_learning, thresholds,
         learned_thresholds)
      = (excluded.contract_id, excluded.map_key, excluded.map_id, excluded.option_slope, excluded.option_offsets,
         excluded.series_key, excluded.is_learning, excluded.thresholds, excluded.learned_thresholds)
    where serving is distinct from excluded;
end $$;

create function settle_serving_on_change() returns trigger
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform settle_serving();
    return null;
end $$;

create trigger settle_serving after insert or update of id, map_key, map_pinned on contract
for each row execute function settle_serving_on_change();

create trigger settle_serving after update on learning
for each row execute function settle_serving_on_change();

create trigger settle_serving after update of map_key on refit
for each row execute function settle_serving_on_change();

select settle_serving();
