-- Delivering events to the webhook.

-- name: trim
select backscore.trim_events();

-- name: take_turn
update backscore.receiver set sender = %(sender)s, free_at = now() + %(turn)s::interval
where free_at <= now() or sender = %(sender)s
returning (select settings -> 'notify' ->> 'url' from backscore.installation) as url,
          (select id from backscore.installation) as installation,
          (select event_id from backscore.next_delivery) as event_id;

-- name: end_turn
update backscore.receiver set sender = null, free_at = now() where sender = %(sender)s;

-- name: event
select * from backscore.event_by_id(%(id)s);

-- name: record_delivery
with sent as (delete from backscore.delivery where event_id = %(id)s)
update backscore.receiver set failures = 0, problem = null, delivered_at = now();

-- name: record_failure
-- The wait doubles from a second to a minute. An event that was refused five times rests, so that others can pass it.
with refused as (
    update backscore.delivery
    set refusals = refusals + 1, retry_at = case when refusals >= 4 then now() + interval '10 minutes' else retry_at end
    where event_id = %(id)s and %(refused)s
)
update backscore.receiver
set sender = null, failures = failures + 1, problem = %(problem)s,
    free_at = now() + interval '1 second' * least(2 ^ least(failures, 6), 60)
where sender = %(sender)s;
