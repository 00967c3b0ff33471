-- From the queue to a worker: claiming work, and putting back what was not finished.

-- Puts back the claims of `ended`, those whose lease has run out, and those whose rest is over.
create or replace function requeue_claims(ended uuid default null, in_flight uuid default null) returns void
language plpgsql as $$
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

-- Takes up to `size` rows from the most urgent lane. A text that already has an answer is scored here and now, a text
-- that is in flight joins that claim, and the rest are claimed under the lease. Returns the number of rows taken.
create or replace function claim_work(my_lease uuid, size integer) returns integer language plpgsql as $$
declare
    picked tid[];
    top_lane smallint;
    batch claim[];
begin
    perform lock_scoring();
    if not exists (
        select from live_lease l join server s on s.key = l.server_key
        where l.lease = my_lease and s.listed and s.state = 'up'
    ) then
        return 0;
    end if;
    perform requeue_claims();
    update queue set lane = 2
    where question_key = any (array(select key from question)) and lane = 0
      and created_at < now() - interval '1 hour' and not edited;

    -- One lane at a time, so that a new case's answer is not held back by a second of backlog.
    select min(lane) into top_lane from lane_head;
    picked := array(
        select head.ctid
        from open_lane o
        cross join lateral (
            select w.ctid, w.created_at, w.case_key from queue w
            where (w.question_key, w.lane) = (o.question_key, o.lane) and w.created_at >= o.since
            order by w.created_at desc, w.case_key desc
            limit size
            for update skip locked
        ) head
        where o.lane = top_lane
        order by head.created_at desc, head.case_key desc
        limit size
    );
    if top_lane = 1 then
        update question q set labelled_taken = true
        where not labelled_taken and exists (select from lane_head h where (h.question_key, h.lane) = (q.key, 1));
    end if;

    with taken as (delete from queue where ctid = any (picked) returning *)
    select array_agg((
        encode(substr(sha256(convert_to(c.model_key || c.asked || prepared.text, 'UTF8')), 1, 16), 'hex')::uuid,
        my_lease, null, t.key, t.created_at, w.queued_at, q.key, c.key, r.number, octet_length(prepared.text),
        w.lane, w.attempts, w.outages
    )::claim)
    into batch
    from taken w
    join question q on q.key = w.question_key
    join ticket t on t.key = w.case_key
    cross join lateral (
        select q.contract_key, t.revision
        union all  -- a label is always paired with the first revision
        select q.contract_key, t.first_revision where w.lane = 1 and t.first_revision <> t.revision
        union all  -- while the old contract still serves, new cases need its score too
        select q.serving_key, t.revision where w.lane = 0 and q.serving_key <> q.contract_key
    ) target (contract_key, revision)
    join contract c on c.key = target.contract_key and c.model_key = (select model_key from installation)
    join lateral settled(t.key, q.key, c.key, target.revision) s on not s.settled
    join revision r on (r.case_key, r.number) = (t.key, target.revision)
    cross join prepared_text(r.fields, c.fields, c.max_chars) prepared;

    insert into failure (case_key, contract_key, revision, attempts, reason)
    select case_key, contract_key, revision, 0, 'No text: every field that the question names is empty.'
    from unnest(batch) where text_bytes = 0
    on conflict do nothing;

    if record_scores(batch) < cardinality(batch) then
        insert into claim
        select w.digest, case when other.digest is null then my_lease else other.lease end, other.retry_at,
               w.case_key, w.created_at, w.queued_at, w.question_key, w.contract_key, w.revision, w.text_bytes,
               w.lane, w.attempts, w.outages
        from unnest(batch) w
        left join lateral (select digest, lease, retry_at from claim where digest = w.digest limit 1) other on true
        where w.text_bytes > 0 and not exists (select from answer a where a.digest = w.digest and not a.void offset 0);
    end if;
    return cardinality(picked);
end $$;

-- Apart from claim_work, because a frozen client that is being sent a large result would keep the lock.
create or replace function claimed_texts(my_lease uuid)
returns table (digest text, contract_key integer, text text) language plpgsql stable as $$
begin
    return query
    select w.digest::text, w.contract_key, prepared.text
    from (
        select distinct_text.*, sum(text_bytes) over turn - text_bytes as bytes_before
        from (select distinct on (k.digest) k.* from claim k where k.lease = my_lease) distinct_text
        window turn as (order by created_at desc, case_key desc, distinct_text.contract_key rows unbounded preceding)
    ) w
    join contract c on c.key = w.contract_key
    join revision r on (r.case_key, r.number) = (w.case_key, w.revision)
    cross join prepared_text(r.fields, c.fields, c.max_chars) prepared
    where w.bytes_before < 8 * 1024 * 1024  -- bounds a worker's memory; the rest goes back unasked
    order by w.bytes_before;
end $$;

-- Rebuilds a question's queue from what is true: every case that lacks a score under the present contract.
create or replace function rebuild_queue(the_question integer) returns bigint language plpgsql as $$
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
        select 1 where labelled union all select own_lane where own_lane = 0 or not labelled
    ) lanes (lane)
    where (select active from question where key = the_question);
    get diagnostics queued = row_count;
    return queued;
end $$;

-- Queues these cases again, each in its usual lane.
create or replace function requeue_cases(the_question integer, keys bigint[]) returns void language plpgsql as $$
begin
    insert into queue (case_key, created_at, question_key, lane, edited)
    select t.key, t.created_at, q.key,
           case when exists (select from label_event e where (e.case_key, e.label_set) = (t.key, c.label_set) offset 0)
                then 1 else lane_for(t.created_at, t.timed) end,
           t.revision > 1
    from question q
    join contract c on c.key = q.contract_key
    cross join (select distinct unnest(keys)) wanted (key)
    join ticket t on t.key = wanted.key
    where q.key = the_question and q.active;
end $$;

create or replace function retry_failures(the_question integer) returns bigint language plpgsql as $$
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
