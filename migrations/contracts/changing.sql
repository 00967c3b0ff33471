-- Pinning a model's identity, and handing the view over from one contract to the next.

create function name_contracts() returns void language sql
begin atomic
    update contract c
    set id = left(encode(sha256(convert_to(concat(m.name, m.declared, m.observed, c.terms_sha256), 'UTF8')), 'hex'), 16)
    from model m
    where m.key = c.model_key and m.observed is not null and c.id is null;
end;

-- The first observation wins. Returns the one that is pinned.
create function pin_model(the_model integer, observation jsonb) returns jsonb
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    update model set observed = observation where key = the_model and observed is null;
    perform name_contracts();
    return (select observed from model where key = the_model);
end $$;

-- The present contract starts to serve: the scores it already has go into the view, and the others turn stale.
create function serve_present_contract(the_question integer) returns void
language plpgsql set search_path = backscore, pg_temp as $$
declare
    present integer;
    stamp timestamptz;
begin
    perform lock_scoring();
    stamp := clock_timestamp();
    update question set serving_key = contract_key where key = the_question returning contract_key into present;
    with ready as materialized (
        select distinct on (s.case_key) s.*
        from score s join ticket t on (t.key, t.revision) = (s.case_key, s.revision)
        where s.contract_key = present and not s.void
        order by s.case_key, s.shown_until desc nulls last
    ), replaced as (
        update score old set shown_until = stamp
        from ready
        where (old.case_key, old.question_key, old.shown_until) = (ready.case_key, the_question, 'infinity')
          and ready.shown_until is distinct from 'infinity'
        returning 1
    )
    insert into score (case_key, answer_id, scored_at, shown_until, question_key, contract_key, revision, score, choice)
    select case_key, answer_id, stamp, 'infinity', question_key, contract_key, revision, score, choice
    from ready
    where shown_until is distinct from 'infinity'
      and (select count(*) from replaced) >= 0;  -- makes the update finish first, for the unique index
end $$;

-- Makes a contract the present one. The old one goes on serving only where waiting can bring the new one a map.
create function move_to_contract(the_question integer, the_contract integer) returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    update question set contract_key = the_contract where key = the_question;
    perform rebuild_queue(the_question);
    perform serve_present_contract(the_question)
    from question q, contract c
    where q.key = the_question and c.key = the_contract and (
        q.serving_key = the_contract
        or (select coalesce(sum(change), 0) from running_count where contract_key = q.serving_key) = 0
        or exists (select from completed_refit where contract_key = the_contract)
        or not exists (select from current_label where label_set = c.label_set)
    );
end $$;
