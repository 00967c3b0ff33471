-- The preprocessing plain-text-v1. Recipe.prepare does the same in Python.

-- The characters that Unicode calls white space.
create function trimmed(value text) returns text language sql immutable parallel safe
return btrim(value, E' \t\n\r\f\u000B\u0085\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009'
                     '\u200A\u2028\u2029\u202F\u205F\u3000');

-- Any change to what this returns needs a new name, because it changes what scores mean.
create function plain_text(fields jsonb, names text[], max_chars integer) returns table (text text)
language sql immutable parallel safe rows 1
begin atomic
    select case when max_chars is null then joined else left(joined, max_chars) end
    from (
        select array_to_string(array(select nullif(trimmed(fields ->> name), '') from unnest(names) name), E'\n\n')
        offset 0
    ) whole (joined)
    offset 0;
end;
