-- Erasing the cases whose rows match `deleted_when`. An unusually large erasure waits for a person.

-- Approves all the deletions that wait, or none, and returns how many are held. With those of the last day they may
-- reach `erase_limit`, or if that is not set, ten cases or a tenth of all cases and of the labelled ones. Those that a
-- person agreed to do not count.
create function review_source_deletions(the_reading text, agreed integer) returns integer
language plpgsql set search_path = backscore, pg_temp as $$
declare
    waiting record;
    before record;
    erase_limit integer := (select settings #>> '{source, erase_limit}' from installation);
    is_large boolean := false;
begin
    select greatest(erasures_agreed, agreed) into agreed from source_state
    where reading = the_reading for no key update;
    if not found then
        return 0;
    end if;
    perform lock_erasure(shared => true);
    delete from source_erasure where erased_at < now() - interval '1 day';
    select coalesce(sum(cases), 0) as cases, coalesce(sum(labelled), 0) as labelled into before from source_erasure;
    select count(*) as cases,
           count(*) filter (where exists (select from label_event e where e.case_key = d.case_key)) as labelled
    into waiting from source_deletion d where not approved;

    if waiting.cases > agreed then
        is_large := case
            when erase_limit is not null then before.cases + waiting.cases - agreed > erase_limit
            when before.cases + waiting.cases - agreed <= 10 then false
            when 10 * (before.cases + waiting.cases - agreed)
                 > before.cases + (select sum(change) from running_count where contract_key = 0) then true
            when before.labelled + waiting.labelled - agreed <= 10 then false
            else 10 * (before.labelled + waiting.labelled - agreed)
                 > before.labelled + (select count(distinct case_key) from label_event)
        end;
        insert into source_erasure (cases, labelled)
        select waiting.cases - agreed, greatest(waiting.labelled - agreed, 0) where not is_large;
    end if;
    update source_deletion set approved = true where not approved and not is_large;
    update source_state set erasures_agreed = 0, erasures_held = case when is_large then waiting.cases else 0 end;
    return (select erasures_held from source_state);
end $$;

-- Erases some of the approved ones, and returns how many.
create function erase_source_deletions(the_reading text, size integer) returns integer
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform from source_state where reading = the_reading for no key update;
    if not found then
        return 0;
    end if;
    return erase_cases(
        array(select t.case_id from source_deletion d join ticket t on t.key = d.case_key where d.approved limit size),
        is_by_source => true
    ) -> 'cases';
end $$;
select plan_by_index('erase_source_deletions', replan => true);
