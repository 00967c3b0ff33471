-- The queue: its lanes, and putting cases into it.

create function lane_for(created_at timestamptz, timed boolean) returns lane language sql stable
return case when timed and created_at >= now() - interval '1 hour' then lane 'new' else 'backlog' end;

-- The parts of the queue that may be worked on now.
create view open_lane as
select q.key as question_key, lane, case when lane = 'backlog' then i.since else '-infinity' end as since
from installation i
cross join question q
cross join unnest(enum_range(null::lane)) lane
where q.active and q.retry_at <= now() and (i.paused is null or (i.paused = 'backlog' and lane = 'new'));

-- The next row of each open lane.
create view lane_head as
select o.question_key, o.lane, head.queued_at
from open_lane o
cross join lateral (
    select queued_at from queue w
    where (w.question_key, w.lane) = (o.question_key, o.lane) and w.created_at >= o.since
    order by w.created_at desc limit 1
) head;

create function lane_is_empty(question integer, which lane) returns boolean language sql stable
return (select true from queue where question_key = question and lane = which order by created_at desc limit 1) is null
   and not exists (select from claim where question_key = question and lane = which);

-- A case's rows in the queue. The index can find them only lane by lane.
create function places_of(the_question integer, the_case bigint, its_time timestamptz)
returns table (place tid, lane lane) language sql stable rows 1
begin atomic
    select found.ctid, each_lane
    from unnest(enum_range(null::lane)) each_lane
    cross join lateral (
        select w.ctid from queue w
        where (w.question_key, w.lane, w.created_at, w.case_key) = (the_question, each_lane, its_time, the_case)
        offset 0
    ) found;
end;

-- Deletes these rows, but for those that someone else has locked, and is deleting or moving.
create function drop_places(places tid[]) returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    delete from queue where ctid = any (array(select ctid from queue where ctid = any (places) for update skip locked));
end $$;

-- Whether a revision needs no more work under a contract: it has a score, or it has failed.
create function settled(the_case bigint, the_question integer, the_contract integer, the_revision integer)
returns table (settled boolean) language sql stable rows 1
begin atomic
    select exists (
        select from score
        where case_key = the_case and question_key = the_question and contract_key = the_contract
          and revision = the_revision and not void
    ) or exists (
        select from failure where case_key = the_case and contract_key = the_contract and revision = the_revision
    );
end;

-- Puts back the claims of `ended`, those whose lease has run out, and those whose rest is over.
create function requeue_claims(ended uuid default null, in_flight uuid default null) returns void
language plpgsql set search_path = backscore, pg_temp as $$
declare
    live uuid[] := array(select lease from live_lease where lease is distinct from ended);
begin
    with returned as (
        delete from claim
        where case when lease is null then retry_at <= now() else lease <> all (live) end
          and digest is distinct from in_flight
        returning *
    )
    insert into queue (case_key, created_at, queued_at, question_key, lane, attempts, outages, edited)
    select case_key, created_at, queued_at, question_key, lane, attempts, outages, revision > 1 from returned;
end $$;

-- Queues these cases again, each in its usual lane.
create function requeue_cases(the_question integer, keys bigint[]) returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    insert into queue (case_key, created_at, question_key, lane, edited)
    select t.key, t.created_at, q.key,
           case when exists (select from label_event e where (e.case_key, e.label_set) = (t.key, c.label_set) offset 0)
                then 'labelled' else lane_for(t.created_at, t.timed) end,
           t.revision > 1
    from question q
    join contract c on c.key = q.contract_key
    cross join (select distinct unnest(keys)) wanted (key)
    join ticket t on t.key = wanted.key
    where q.key = the_question and q.active;
end $$;
select plan_by_index('requeue_cases', replan => true);

-- Scoring goes on meanwhile: it passes over a failed case until this commits, and then finds it in the queue.
create function retry_failures(the_question integer) returns bigint
language plpgsql set search_path = backscore, pg_temp as $$
declare
    keys bigint[];
begin
    perform lock_erasure(shared => true);
    with cleared as (
        delete from failure f using question q
        where q.key = the_question and f.contract_key in (q.contract_key, q.serving_key)
        returning f.case_key, f.revision
    )
    select array_agg(distinct t.key) into keys
    from cleared join ticket t on t.key = cleared.case_key and cleared.revision in (t.revision, t.first_revision);
    perform requeue_cases(the_question, keys);
    perform rebuild_queue(question_key) from unqueued_question where question_key = the_question;
    return coalesce(cardinality(keys), 0);
end $$;
