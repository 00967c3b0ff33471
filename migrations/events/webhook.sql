-- needs: events/feed
-- Which events go to the webhook of [notify], and how their delivery stands.

create function queue_deliveries() returns trigger language plpgsql set search_path = backscore, pg_temp as $$
declare
    notify json := (select settings -> 'notify' from installation);
begin
    if notify ->> 'url' is not null then
        insert into delivery (event_id, case_key)
        select id, case_key from added where not backlog or (notify ->> 'backlog')::boolean;
    end if;
    return null;
end $$;

create trigger queue_deliveries after insert on event referencing new table as added
for each statement execute function queue_deliveries();

-- A corrected URL gets what is waiting at once. Taking [notify] out of the settings drops it.
create function change_receiver() returns trigger language plpgsql set search_path = backscore, pg_temp as $$
begin
    update receiver set sender = null, free_at = '-infinity', failures = 0, problem = null;
    if new.settings -> 'notify' ->> 'url' is null then
        delete from delivery;
    end if;
    update delivery set refusals = 0, retry_at = '-infinity' where refusals > 0;
    return null;
end $$;

create trigger change_receiver after update of settings on installation
for each row when (old.settings -> 'notify' ->> 'url' is distinct from new.settings -> 'notify' ->> 'url')
execute function change_receiver();

create view next_delivery as
select event_id from delivery where retry_at <= now() order by event_id limit 1;

-- A function, so that the view is planned once for each connection and not for each event.
create function event_by_id(the_id bigint) returns setof described_event language plpgsql stable
set search_path = backscore, pg_temp as $$
begin
    return query select * from described_event where id = the_id;
end $$;
select plan_by_index('event_by_id', replan => false);

-- The hour's grace lets events be trimmed by the hour rather than at every tick.
create view due_notify as
select from receiver where free_at <= now() and (select event_id from next_delivery) is not null
union all
select from (select id, at from event order by id limit 1) oldest
where at < now() - interval '7 days 1 hour' and id < coalesce((select min(event_id) from delivery), id + 1);

create view webhook_health as
select 'webhook' as component, 'receiver' as name, r.problem is null and not late as ok,
       case when r.problem is not null then 'failing' when late then 'late'
            when oldest.at is null then 'idle' else 'sending' end as state,
       case when r.problem is not null then r.problem || ' Events are kept, and sent again.'
            when late and oldest.refusals > 0
                then format('The receiver keeps refusing the event with the cursor %s. See its log.', oldest.cursor)
            when late then 'An event has waited for over five minutes. The receiver is slow, or no scheduler runs.'
       end as reason,
       r.delivered_at as at
from installation i
cross join receiver r
left join lateral (
    select e.at, e.cursor, d.refusals
    from (select * from delivery order by event_id limit 1) d join described_event e on e.id = d.event_id
) oldest on true
cross join lateral (
    select coalesce(oldest.at < now() - interval '5 minutes' or oldest.refusals >= 5, false)
) rule (late)
where i.settings -> 'notify' ->> 'url' is not null;
