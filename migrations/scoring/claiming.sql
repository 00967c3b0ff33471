-- needs: text/prepared
-- From the queue to a worker.

create type work_item as (
    digest uuid, case_key bigint, created_at timestamptz, queued_at timestamptz, question_key integer,
    contract_key integer, revision integer, text_bytes integer, lane lane, attempts smallint, outages smallint
);

-- Names a request: cases whose digests are equal share one answer.
create function answer_digest(model_key integer, asked text, text text) returns uuid language sql stable parallel safe
return encode(substr(sha256(convert_to(model_key::text || asked || text, 'UTF8')), 1, 16), 'hex')::uuid;

-- Takes up to `size` rows from the most urgent lane. A text that already has an answer is scored here and now, a text
-- that is in flight joins that claim, and the rest are claimed under the lease. A row whose text Python has yet to
-- prepare stays in the queue, and is listed in `unprepared` as [contract, case, revision], the most urgent first.
create function claim_work(my_lease uuid, size integer, out taken integer, out unprepared bigint[])
language plpgsql set search_path = backscore, pg_temp as $$
declare
    picked tid[];
    top_lane lane;
    batch work_item[];
    waiting tid[];
begin
    taken := 0;
    perform lock_scoring();
    if not exists (
        select from live_lease l join server s on s.key = l.server_key
        where l.lease = my_lease and s.listed and s.state = 'up'
    ) then
        return;
    end if;
    perform requeue_claims();
    -- New cases that have waited an hour join the backlog, so many at a time that the lock is soon free again.
    update queue set lane = 'backlog' where ctid = any (array(
        select ctid from queue
        where question_key = any (array(select key from question)) and lane = 'new'
          and created_at < now() - interval '1 hour' and not edited
        limit 2000 for update skip locked
    ));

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
    if top_lane = 'labelled' then
        perform want_refit(question_key) from lane_head where lane = 'labelled';
    end if;

    with wanted as materialized (
        select w.ctid as place, (
            answer_digest(c.model_key, c.asked, sent.text), t.key, t.created_at, w.queued_at, q.key, c.key, r.number,
            octet_length(sent.text), w.lane, w.attempts, w.outages
        )::work_item as item
        from queue w
        join question q on q.key = w.question_key
        join ticket t on t.key = w.case_key
        cross join lateral (
            select q.contract_key, t.revision
            union all  -- a label is always paired with the first revision
            select q.contract_key, t.first_revision where w.lane = 'labelled' and t.first_revision <> t.revision
            union all  -- while the old contract still serves, new cases need its score too
            select q.serving_key, t.revision where w.lane = 'new' and q.serving_key <> q.contract_key
        ) target (contract_key, revision)
        join contract c on c.key = target.contract_key and c.model_key = (select model_key from installation)
        join lateral settled(t.key, q.key, c.key, target.revision) s on not s.settled
        join revision r on (r.case_key, r.number) = (t.key, target.revision)
        cross join sent_text(r.case_key, r.number, r.fields, c.fields, c.preprocessing, c.max_chars) sent
        where w.ctid = any (picked)
    )
    select array_agg(item) filter (where not waits), array_agg(place) filter (where waits),
           array_agg(array[(item).contract_key, (item).case_key, (item).revision] order by (item).created_at desc)
               filter (where (item).digest is null)
    into batch, waiting, unprepared
    from (select *, bool_or((item).digest is null) over (partition by place) as waits from wanted) sorted;
    delete from queue where ctid = any (picked) and ctid <> all (coalesce(waiting, '{}'));
    get diagnostics taken = row_count;

    insert into failure (case_key, contract_key, revision, attempts, reason)
    select case_key, contract_key, revision, 0, 'No text: every field that the question names is empty' || case
        when c.preprocessing = 'plain-text-v1' then '.' else ', or holds only markup, images or private notes.'
    end
    from unnest(batch) w join contract c on c.key = w.contract_key
    where text_bytes = 0
    on conflict do nothing;

    if record_scores(array(
        select (digest, case_key, question_key, contract_key, revision)::answered_case from unnest(batch)
    )) < cardinality(batch) then
        insert into claim (digest, lease, retry_at, case_key, created_at, queued_at, question_key, contract_key,
                           revision, text_bytes, lane, attempts, outages)
        select w.digest, case when other.digest is null then my_lease else other.lease end, other.retry_at,
               w.case_key, w.created_at, w.queued_at, w.question_key, w.contract_key, w.revision, w.text_bytes,
               w.lane, w.attempts, w.outages
        from unnest(batch) w
        left join lateral (select digest, lease, retry_at from claim where digest = w.digest limit 1) other on true
        where w.text_bytes > 0 and not exists (select from answer a where a.digest = w.digest and not a.void offset 0);
    end if;
end $$;
select plan_by_index('claim_work', replan => true);

-- Apart from claim_work, because a frozen client that is being sent a large result would keep the lock.
create function claimed_texts(my_lease uuid)
returns table (digest text, contract_key integer, text text)
language plpgsql stable set search_path = backscore, pg_temp as $$
begin
    return query
    select w.digest::text, w.contract_key, sent.text
    from (
        select distinct_text.*, sum(text_bytes) over turn - text_bytes as bytes_before
        from (select distinct on (k.digest) k.* from claim k where k.lease = my_lease) distinct_text
        window turn as (order by created_at desc, case_key desc, distinct_text.contract_key rows unbounded preceding)
    ) w
    join contract c on c.key = w.contract_key
    join revision r on (r.case_key, r.number) = (w.case_key, w.revision)
    cross join sent_text(r.case_key, r.number, r.fields, c.fields, c.preprocessing, c.max_chars) sent
    where w.bytes_before < 8 * 1024 * 1024  -- bounds a worker's memory; the rest goes back unasked
    order by w.bytes_before;
end $$;
select plan_by_index('claimed_texts', replan => true);
