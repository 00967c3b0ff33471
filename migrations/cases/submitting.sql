-- needs: cases/storing
-- `submit`, which reads an app's ticket by the rules that `import` has for a file's row.

-- Equal for names that differ only in case, spacing or word separators, like name_key in Python. The capitals are
-- spelled out because lower() knows only ASCII in a database with the C locale.
create function name_key(name text) returns text language sql immutable parallel safe
return regexp_replace(
    translate(
        replace(lower(normalize(name, nfkc) collate "C"), 'ß', 'ss'),
        'ÀÁÂÃÄÅÆÇÈÉÊËÌÍÎÏÐÑÒÓÔÕÖØÙÚÛÜÝÞĀĂĄĆĈĊČĎĐĒĔĖĘĚĜĞĠĢĤĦĨĪĬĮĴĶĹĻĽŁŃŅŇŊŌŎŐŒŔŖŘŚŜŞŠŢŤŦŨŪŬŮŰŲŴŶŸŹŻŽȘȚΆΈΉΊ'
        'ΌΎΏΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩΪΫςЀЁЂЃЄЅІЇЈЉЊЋЌЍЎЏАБВГДЕЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯҐ',
        'àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþāăąćĉċčďđēĕėęěĝğġģĥħĩīĭįĵķĺļľłńņňŋōŏőœŕŗřśŝşšţťŧũūŭůűųŵŷÿźżžșțάέήί'
        'όύώαβγδεζηθικλμνξοπρστυφχψωϊϋσѐёђѓєѕіїјљњћќѝўџабвгдежзийклмнопрстуфхцчшщъыьэюяґ'
    ),
    '[\s_.\u200b\ufeff-]+', '', 'g'
);

-- Renames each key that stands for one of these names, unless that name is a key too.
create function with_names(given jsonb, names text[]) returns jsonb
language plpgsql immutable set search_path = backscore, pg_temp as $$
begin
    if given ?& names then
        return given;
    end if;
    return (
        with matched as (
            select distinct on (name) name, key
            from unnest(names) name join jsonb_object_keys(given) key on name_key(key) = name_key(name)
            where not given ? name
            order by name, key collate "C"
        )
        select given - array(select key from matched where key <> all (names))
               || coalesce(jsonb_object_agg(name, given -> key), '{}')
        from matched
    );
end $$;

-- An id without the white space around it, unless a case was stored with that white space.
create function stored_case_id(given text) returns text
language plpgsql stable set search_path = backscore, pg_temp as $$
begin
    return case when exists (select from ticket where case_id = given collate "C") or is_erased(given) then given
                else trimmed(given) end;
end $$;

create function submit(
    case_id text, fields jsonb, created_at timestamptz default null, attributes jsonb default null
) returns text
language plpgsql security definer set search_path = backscore, pg_temp as $$
declare
    result record;
    the_id text := case when case_id = trimmed(case_id) then case_id else stored_case_id(case_id) end;
    problem text := case
        when coalesce(the_id, '') = '' then 'case_id is empty. Pass the ticket''s id as text.'
        when length(the_id) > 500 or strpos(trimmed(the_id), E'\n') > 0
            then 'case_id must be one line of up to 500 characters. Pass the ticket''s id, not its text.'
        when the_id ~ '^-?\d([.,]\d+)?[Ee]\+\d+$'
            then 'case_id is a rounded number, which many tickets share. Pass all of its digits, as text.'
        when jsonb_typeof(fields) <> 'object' or fields @? 'strict $.* ? (@.type() == "object" || @.type() == "array")'
            then 'fields must be a flat JSON object, such as {"subject": "...", "body": "..."}. '
                 'Pass a list of comments as a string that holds its JSON.'
        when pg_column_size(fields) > 8 * 1024 * 1024 then 'fields is over 8 MB. Leave out attachments.'
        when jsonb_typeof(attributes) <> 'object' then 'attributes must be a JSON object, such as {"brand": "..."}.'
        when created_at not between '1900-01-01Z' and '9000-01-01Z' then 'created_at is not a plausible time.'
    end;
begin
    if problem is null and fields is null then
        perform from ticket t where t.case_id = the_id collate "C";
        problem := case when not found then 'a new case needs fields.' end;
    end if;
    if problem is not null then
        raise exception 'backscore.submit: %', problem using errcode = 'invalid_parameter_value';
    end if;
    if (select blank_fields || fields <> fields from installation) then  -- a field that the settings name is missing
        fields := with_names(fields, array(select jsonb_object_keys(blank_fields) from installation));
    end if;
    if attributes is not null then
        attributes := with_names(
            attributes, array(select json_array_elements_text(settings #> '{cases, attributes}') from installation)
        );
    end if;
    result := put_cases(array[incoming_case(the_id, fields, created_at, attributes)], live => true);
    return case 1 when result.added then 'added' when result.updated then 'updated'
                  when result.forgotten then 'forgotten' else 'unchanged' end;
end $$;

comment on function submit is
    'Adds or updates a case inside the caller''s transaction. What is left out is kept; a null attribute is removed. '
    'Returns added, updated, unchanged or forgotten.';
