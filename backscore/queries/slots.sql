-- Leasing a server's slots.

-- name: take
select backscore.take_slot(%(token)s, %(seconds)s);

-- name: borrow
select backscore.borrow_slot(%(token)s, %(seconds)s, %(server)s, %(alone)s);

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

-- name: seconds_per_byte
select s.seconds_per_byte from backscore.slot k join backscore.server s on s.key = k.server_key
where k.lease = %(lease)s;

-- name: longest_texts_of_others
select max(k.text_bytes)
from backscore.live_lease mine
join backscore.live_lease other on other.server_key = mine.server_key and other.lease <> mine.lease
join backscore.claim k on k.lease = other.lease
where mine.lease = %(lease)s
group by other.lease;

-- name: holds_claim
select exists (select from backscore.claim where digest = %(digest)s::uuid and lease = %(lease)s);
