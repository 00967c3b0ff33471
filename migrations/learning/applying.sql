-- needs: learning/serving, scoring/queue
-- The work of giving each score its learned value, in batches that any number of processes share.

create function learning_batch_size() returns integer language sql immutable return 500;

create function queue_learning() returns trigger language plpgsql set search_path = backscore, pg_temp as $$
begin
    insert into learning_work (contract_key, fresh, case_keys)
    select contract_key, true, array_agg(case_key)
    from (
        select s.contract_key, s.case_key, (row_number() over () - 1) / learning_batch_size() as batch
        from added s join learning g using (contract_key)
        where s.shown_until = 'infinity' and (g.can_apply or g.next_key is not null)
    ) shown
    group by contract_key, batch;
    return null;
end $$;

create trigger queue_learning after insert on score referencing new table as added
for each statement execute function queue_learning();

-- Erasing earlier revisions can hand a score on to the revision that is kept. Its learned value goes with the old one.
create function queue_moved_score() returns trigger language plpgsql set search_path = backscore, pg_temp as $$
begin
    insert into learning_work (contract_key, fresh, case_keys)
    select contract_key, true, array[new.case_key] from learning
    where contract_key = new.contract_key and (can_apply or next_key is not null);
    return null;
end $$;

create trigger queue_moved_score after update of revision on score
for each row when (new.shown_until = 'infinity') execute function queue_moved_score();

-- Cuts all cases into batches, in place of those that are left of an earlier pass. The newest are taken first.
create function plan_learning(the_contract integer) returns void language plpgsql
set search_path = backscore, pg_temp as $$
begin
    delete from learning_work where id = any (array(
        select id from learning_work where contract_key = the_contract and not fresh for update skip locked
    ));
    insert into learning_work (contract_key, fresh, case_keys)
    select the_contract, false, array_agg(key)
    from (select key, (row_number() over (order by key) - 1) / learning_batch_size() as batch from ticket) numbered
    group by batch order by batch;
end $$;

create view fully_applied as
select coalesce(l.series_key, l.key) as series_key
from learning g join learner l on l.key = g.next_key
where not exists (select from learning_work w where w.contract_key = g.contract_key and not w.fresh);

create function serve_applied_learners() returns void language plpgsql set search_path = backscore, pg_temp as $$
begin
    if exists (select from fully_applied) then
        perform lock_scoring();
        update learner set applied_at = clock_timestamp() where key in (select series_key from fully_applied);
        perform settle_learning();
    end if;
end $$;

-- The task is also due while a new case waits for its score, so that it is there when the score comes.
create view due_learning as
select true as due
where exists (select from learning_work) or exists (select from learning where next_key is not null) or (
    exists (select from server where listed and state = 'up') and exists (
        select from learning g join question q on q.serving_key = g.contract_key
        where g.can_apply and q.active and not lane_is_empty(q.key, 'new')
    )
);
