-- needs: maps/due
-- Which learner serves. Each map goes with at most one learner, so putting a map to use brings back its learner too.

create view wanted_learner as
select c.key as contract_key, c.question_key, c.map_pinned, l.key as learner_key, first.key as series_key,
       case when l.key is not null then e.map_key end as map_key,
       l.key is null or first.applied_at is not null as ready, l.erased_at
from contract c
join question q on q.key = c.question_key
cross join installation i
left join lateral (
    select started_at, map_key from completed_refit where contract_key = c.key order by id desc limit 1
) last_refit on true
left join lesson e on e.map_key = case
    when c.map_pinned then c.map_key
    when c.map_key is not null or last_refit.map_key is not null
        then (select max(map_key) from lesson where contract_key = c.key)
end
left join learner l
    on l.key = e.learner_key and i.settings -> 'questions' -> q.name ->> 'learn' = 'true'
    -- One that lost its weights keeps its stored values in the view only until the refit that replaces it.
    and (l.erased_at is null or (not c.map_pinned and l.erased_at > last_refit.started_at))
left join learner first on first.key = coalesce(l.series_key, l.key)
where exists (select from learner where contract_key = c.key);

-- Brings `learning` in line with what is wanted. A learner takes over once every scored case has its value.
create function settle_learning() returns void language plpgsql set search_path = backscore, pg_temp as $$
declare
    wanted record;
    was learning;
    will learning;
begin
    if not exists (select from learner) then
        return;
    end if;
    perform lock_scoring();
    for wanted in select * from wanted_learner loop
        if wanted.erased_at is not null then
            perform want_refit(wanted.question_key);
        end if;
        insert into learning (contract_key) values (wanted.contract_key) on conflict do nothing;
        select * into was from learning where contract_key = wanted.contract_key;
        will := was;
        will.next_key := case when not wanted.ready and wanted.erased_at is null then wanted.learner_key end;
        if wanted.ready then
            select wanted.learner_key, wanted.series_key, wanted.map_key
            into will.learner_key, will.series_key, will.map_key;
        elsif wanted.map_pinned then
            select null, null, null into will.learner_key, will.series_key, will.map_key;
        end if;
        will.can_apply := exists (select from learner_weights where learner_key = will.learner_key);
        continue when will is not distinct from was;

        update learning
        set (learner_key, series_key, map_key, can_apply, next_key)
          = (will.learner_key, will.series_key, will.map_key, will.can_apply, will.next_key)
        where contract_key = will.contract_key;
        if (will.series_key, will.map_key) is distinct from (was.series_key, was.map_key) then
            insert into learner_use (contract_key, since, series_key, map_key)
            values (will.contract_key, clock_timestamp(), will.series_key, will.map_key);
        end if;
        -- A learner that was neither serving nor next has missed the scores that came meanwhile.
        if not array_remove(array[will.learner_key, will.next_key], null) <@ array[was.learner_key, was.next_key] then
            insert into learning_work (contract_key, fresh) values (will.contract_key, false);
        end if;
    end loop;
end $$;

create function settle_learning_on_change() returns trigger language plpgsql security definer
set search_path = backscore, pg_temp as $$
begin
    perform settle_learning();
    return null;
end $$;

-- These wait for the commit, when a refit has written its map, its lesson and its outcome.
create constraint trigger settle_learning after update on contract initially deferred for each row
when ((old.map_key, old.map_pinned) is distinct from (new.map_key, new.map_pinned))
execute function settle_learning_on_change();

create constraint trigger settle_learning after update of outcome on refit initially deferred for each row
when (new.outcome not in ('running', 'interrupted', 'error'))
execute function settle_learning_on_change();

create constraint trigger settle_learning after update of settings on installation initially deferred for each row
execute function settle_learning_on_change();
