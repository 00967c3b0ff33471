-- Tokens, and the secrets that speak for them.

-- name: add
insert into backscore.token (name, role) values (%(name)s, %(role)s) on conflict do nothing returning key;

-- name: find
select key, name, role from backscore.token where name = %(name)s and revoked_at is null;

-- name: list
select name, role, created_at from backscore.token where revoked_at is null order by key;

-- name: revoke
with revoked as (
    update backscore.token set revoked_at = now() where name = %(name)s and revoked_at is null returning key
), dropped as (
    delete from backscore.credential where token_key in (select key from revoked)
)
select key from revoked;

-- name: add_credential
with expired as (delete from backscore.credential where expires_at < now())
insert into backscore.credential (id, sha256, token_key, kind, expires_at)
values (%(id)s, %(sha256)s, %(token)s, %(kind)s, now() + %(life)s::interval);

-- name: credentials
select c.id, c.sha256, c.kind, t.key, t.name, t.role
from backscore.credential c join backscore.token t on t.key = c.token_key
where c.id = any (%(ids)s::text[]) and t.revoked_at is null and coalesce(c.expires_at > now(), true);

-- name: drop_credential
delete from backscore.credential where id = %(id)s;

-- name: has_had_a_labeller
select exists (
    select from backscore.token t
    where role = 'labeller' and (revoked_at is not null or exists (
        select from backscore.credential where token_key = t.key and kind <> 'link'
    ))
);
