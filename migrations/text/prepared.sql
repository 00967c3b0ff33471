-- needs: text/plain
-- The text that is sent for a revision. Plain text is made on the spot; any other is prepared in Python and stored.

-- Stands for the part of a contract that decides the text. Questions that agree on it share their prepared texts.
create function recipe_hash(names text[], preprocessing text, max_chars integer) returns bigint
language sql stable parallel safe
return hashtextextended(jsonb_build_array(names, preprocessing, max_chars)::text collate "C", 0);

-- Null while the text is not prepared.
create function sent_text(
    the_case bigint, the_revision integer, fields jsonb, names text[], preprocessing text, max_chars integer
) returns table (text text) language sql stable parallel safe rows 1
begin atomic
    select case when preprocessing = 'plain-text-v1' then (select text from plain_text(fields, names, max_chars)) else (
        select text from prepared
        where (case_key, revision, recipe) = (the_case, the_revision, recipe_hash(names, preprocessing, max_chars))
    ) end
    offset 0;
end;

-- Stores a list of {contract_key, case_key, revision, text}. The first text of a revision stays, and an erased one gets
-- none. A null text could not be prepared: its case fails, so that it holds up no other.
create function store_prepared(texts jsonb) returns void language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_erasure(shared => true);
    with given as (
        select g.*, recipe_hash(c.fields, c.preprocessing, c.max_chars) as recipe
        from jsonb_to_recordset(texts) g (contract_key integer, case_key bigint, revision integer, text text)
        join contract c on c.key = g.contract_key
        join revision r on (r.case_key, r.number) = (g.case_key, g.revision)
    ), failed as (
        insert into failure (case_key, contract_key, revision, attempts, reason)
        select case_key, contract_key, revision, 1,
               'Its text could not be prepared. This is a bug: the worker''s log says where.'
        from given where text is null
        on conflict do nothing
    )
    insert into prepared (case_key, revision, recipe, text)
    select case_key, revision, recipe, text from given where text is not null
    order by case_key, revision, recipe  -- two workers may store the same texts, and must not deadlock
    on conflict do nothing;
end $$;
select plan_by_index('store_prepared', replan => true);
