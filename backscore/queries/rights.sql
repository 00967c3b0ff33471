-- Who may use the public views and functions.

-- name: role_exists
select exists (select from pg_roles where rolname = %(role)s);

-- name: existing
select relname from pg_class where relnamespace = 'backscore'::regnamespace and relname = any (%(names)s)
union select proname from pg_proc where pronamespace = 'backscore'::regnamespace and proname = any (%(names)s);

-- name: grants
select format('grant usage on schema backscore to %%I', %(role)s::text)
union all
select format('grant select on backscore.%%I to %%I', relname, %(role)s::text)
from pg_class where relnamespace = 'backscore'::regnamespace and relname = any (%(names)s)
union all
select format('grant execute on function backscore.%%I to %%I', proname, %(role)s::text)
from pg_proc where pronamespace = 'backscore'::regnamespace and proname = any (%(names)s);

-- name: holders
-- Each is known by a function that it may call. A role that was only given some views by hand is neither.
select case when bool_or(proname = 'submit') then 'app' else 'reader' end as kind, pg_get_userbyid(grantee) as role
from pg_proc cross join aclexplode(proacl)
where pronamespace = 'backscore'::regnamespace and proname in ('scores_as_of', 'submit') and grantee not in (0, proowner)
group by grantee having bool_or(proname = 'scores_as_of');
