-- Keeps the table `goal` in step with the settings.

-- With calibrated probabilities, acting costs less than not acting from p = cost_fp / (cost_fp + cost_fn) on.
create function store_goals() returns trigger
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    with stated as (
        select q.key as question, act.precision, coalesce(threshold, cost_fp / (cost_fp + cost_fn)) as threshold,
               cost_fp is not null as from_costs
        from json_each(new.settings -> 'questions') q
        cross join json_to_record(case when json_typeof(q.value -> 'act') = 'object' then q.value -> 'act' end) act (
            "precision" numeric, threshold float8, cost_fp float8, cost_fn float8
        )
        where json_typeof(q.value -> 'act') = 'object'
    ), dropped as (
        delete from goal where question not in (select question from stated)
    )
    insert into goal (question, "precision", threshold, from_costs)
    select question, "precision", threshold, from_costs from stated
    on conflict (question) do update
    set ("precision", threshold, from_costs) = (excluded.precision, excluded.threshold, excluded.from_costs)
    where goal is distinct from excluded;
    return null;
end $$;

create trigger store_goals after update of settings on installation for each row execute function store_goals();
