-- needs: learning/serving
-- What follows when erasure deletes a case's rows: what was made from its text goes too.

create function erase_weights() returns trigger language plpgsql set search_path = backscore, pg_temp as $$
declare
    erased integer[];
begin
    with deleted as (
        delete from learner_weights where learner_key in (select learner_key from gone) returning learner_key
    )
    select array_agg(learner_key) into erased from deleted;
    if erased is not null then
        update learner set erased_at = clock_timestamp() where key = any (erased);
        perform settle_learning();
    end if;
    return null;
end $$;

create trigger erase_weights after delete on learner_case referencing old table as gone
for each statement execute function erase_weights();

create function erase_compared_answers() returns trigger language plpgsql set search_path = backscore, pg_temp as $$
begin
    delete from answer a
    where a.id = any (array(select answer_id from gone))
      and not exists (select from score s where s.answer_id = a.id offset 0);
    return null;
end $$;

create trigger erase_compared_answers after delete on compared_answer referencing old table as gone
for each statement execute function erase_compared_answers();
