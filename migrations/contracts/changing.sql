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
begin
    perform lock_scoring();
    update question set serving_key = contract_key where key = the_question;
    perform rebuild_queue(the_question);
end $$;

-- Makes a contract the present one. The old one goes on serving only where waiting can bring the new one a map.
create function move_to_contract(the_question integer, the_contract integer, has_labels boolean) returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    update question q
    set contract_key = the_contract,
        serving_key = case when has_labels
                            and (select sum(change) from running_count where contract_key = q.serving_key) > 0
                            and not exists (select from completed_refit where contract_key = the_contract)
                           then serving_key else the_contract end
    where key = the_question;
    perform rebuild_queue(the_question);
end $$;

-- Moves one set's labels into another, with all else that is kept by label set, such as draws. Contracts follow later,
-- under the scoring lock.
create function join_labels(outgoing integer, joined_to integer) returns void
language plpgsql set search_path = backscore, pg_temp as $$
declare
    name text;
begin
    for name in select * from tables_with_column('label_set') t where t not in ('contract', 'joined_label_set') loop
        execute format('update %I set label_set = $2 where label_set = $1', name) using outgoing, joined_to;
    end loop;
end $$;
