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

-- Rebuilds a question's queue from what is true: every case that lacks a score under the present contract.
create function rebuild_queue(the_question integer) returns bigint
language plpgsql set search_path = backscore, pg_temp as $$
declare
    c contract;
    queued bigint;
begin
    perform lock_scoring();
    select contract.* into c from question q join contract on contract.key = q.contract_key where q.key = the_question;
    -- One statement, so that a case submitted meanwhile neither loses its row nor gets two.
    with dropped as (
        delete from queue where ctid = any (array(
            select ctid from queue where question_key = the_question for update skip locked
        ))
    ), done as not materialized (
        select case_key, revision from score where contract_key = c.key and not void
        union all
        select case_key, revision from failure where contract_key = c.key
    ), missing as (
        select t.*, false as labelled from ticket t
        where not exists (select from done where (case_key, revision) = (t.key, t.revision))
        union all
        select t.*, true from current_label l join ticket t on t.key = l.case_key
        where l.label_set = c.label_set
          and not exists (select from done where (case_key, revision) = (t.key, t.first_revision))
        union all  -- `since` holds back no labelled case
        select t.*, true from current_label l join ticket t on t.key = l.case_key
        where l.label_set = c.label_set and t.revision <> t.first_revision
          and t.created_at < (select since from installation)
          and not exists (select from done where (case_key, revision) = (t.key, t.revision))
    )
    insert into queue (case_key, created_at, question_key, lane, edited)
    select key, created_at, the_question, lane, revision > 1
    from (
        select key, created_at, revision, bool_or(labelled) as labelled,
               min(lane_for(created_at, timed)) filter (where not labelled) as own_lane
        from missing group by key, created_at, revision
    ) wanted
    cross join lateral (
        select lane 'labelled' where labelled union all select own_lane where own_lane = 'new' or not labelled
    ) lanes (lane)
    where (select active from question where key = the_question);
    get diagnostics queued = row_count;
    return queued;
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

create function retry_failures(the_question integer) returns bigint
language plpgsql set search_path = backscore, pg_temp as $$
declare
    keys bigint[];
begin
    perform lock_scoring();
    with cleared as (
        delete from failure f using question q
        where q.key = the_question and f.contract_key in (q.contract_key, q.serving_key)
        returning f.case_key, f.revision
    )
    select array_agg(distinct t.key) into keys
    from cleared join ticket t on t.key = cleared.case_key and cleared.revision in (t.revision, t.first_revision);
    perform requeue_cases(the_question, keys);
    return coalesce(cardinality(keys), 0);
end $$;
