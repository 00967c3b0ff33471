-- Leasing a server's slots.

-- name: take
select backscore.take_slot(%(token)s, %(seconds)s);

-- name: borrow
select backscore.borrow_slot(%(token)s, %(seconds)s, %(server)s);

-- name: renew
update backscore.slot
set expires_at = clock_timestamp() + %(seconds)s * interval '1 second',
    lease = case when %(seconds)s > 0 then lease end
where lease = %(token)s and expires_at > clock_timestamp();

-- name: server_url
select url from backscore.server where key = %(key)s;

-- name: next_step
select * from backscore.next_step(%(lease)s);

-- name: server_key
select key from backscore.server where url = %(url)s;
