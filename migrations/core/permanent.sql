-- The rows that the database refuses to change.

create function refuse_change() returns trigger
language plpgsql set search_path = backscore, pg_temp as $$
begin
    raise exception 'Rows of backscore.% are permanent: % is refused.', tg_table_name, tg_op
        using errcode = 'restrict_violation', hint = tg_argv[0];
end $$;

create trigger permanent before update or delete or truncate on map
for each statement execute function refuse_change('Put another map to use with `backscore maps use`.');


create trigger permanent before update or delete or truncate on release
for each statement execute function refuse_change('A release is evidence and stays with its map.');

create trigger permanent before update or delete or truncate on opened
for each statement execute function refuse_change('A label that was used cannot become unseen.');

create trigger permanent
before update of question_key, model_key, terms_sha256, type, asked, options, fields, max_chars, preprocessing,
                 label_rule or delete on contract
for each statement execute function refuse_change('Edit backscore.toml and run `backscore apply`.');
