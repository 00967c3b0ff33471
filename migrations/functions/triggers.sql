-- What the database enforces or counts by itself.

create or replace function refuse_change() returns trigger language plpgsql as $$
begin
    raise exception 'Rows of backscore.% are permanent: % is refused.', tg_table_name, tg_op
        using errcode = 'restrict_violation', hint = tg_argv[0];
end $$;

create or replace trigger permanent before update or delete or truncate on map
for each statement execute function refuse_change('Put another map to use with `backscore maps use`.');

create or replace trigger permanent before update or delete or truncate on map_point
for each statement execute function refuse_change('Put another map to use with `backscore maps use`.');

create or replace trigger permanent before update or delete or truncate on release
for each statement execute function refuse_change('A release is evidence and stays with its map.');

create or replace trigger permanent before update or delete or truncate on opened
for each statement execute function refuse_change('A label that was used cannot become unseen.');

create or replace trigger permanent
before update of question_key, model_key, terms_sha256, type, asked, options, fields, max_chars, preprocessing,
                 label_rule or delete on contract
for each statement execute function refuse_change('Edit backscore.toml and run `backscore apply`.');

create or replace function log_map_use() returns trigger language plpgsql as $$
begin
    insert into backscore.map_use (contract_key, since, map_key) values (new.key, clock_timestamp(), new.map_key);
    return null;
end $$;

create or replace trigger log_map_use after update of map_key on contract
for each row when (old.map_key is distinct from new.map_key) execute function log_map_use();

-- `progress` reads these sums, so that its cost does not grow with the work that is done.
create or replace function tally_scores() returns trigger language plpgsql as $$
begin
    if tg_op <> 'DELETE' then
        insert into backscore.tally select contract_key, count(*) from added where shown_until = 'infinity' group by 1;
    end if;
    if tg_op <> 'INSERT' then
        insert into backscore.tally select contract_key, -count(*) from gone where shown_until = 'infinity' group by 1;
    end if;
    return null;
end $$;

create or replace trigger tally_insert after insert on score referencing new table as added
for each statement execute function tally_scores();

create or replace trigger tally_update after update on score referencing old table as gone new table as added
for each statement execute function tally_scores();

create or replace trigger tally_delete after delete on score referencing old table as gone
for each statement execute function tally_scores();
