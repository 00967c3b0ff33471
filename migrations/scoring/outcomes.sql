-- From a worker to the view: storing answers and faults.

create type answered_case as (
    digest uuid, case_key bigint, question_key integer, contract_key integer, revision integer
);

-- Gives a score to each of these cases whose text has an answer, and returns how many that is. A score goes into the
-- view when it is for the present revision and outranks the one there: the serving contract's ranks highest, then the
-- present contract's.
create function record_scores(batch answered_case[]) returns integer
language plpgsql set search_path = backscore, pg_temp as $$
declare
    stamp timestamptz := clock_timestamp();
    recorded integer;
begin
    with candidate as (
        select distinct on (w.case_key, w.question_key, w.revision, w.contract_key = q.serving_key, w.contract_key)
               w.case_key, w.question_key, w.contract_key, w.revision, a.id, a.score, a.choice, shown.ctid as shown_row,
               w.revision = t.revision and w.contract_key in (q.serving_key, q.contract_key) and (
                   shown.revision is distinct from t.revision or shown.contract_key <> q.serving_key
               ) as fit_to_show
        from unnest(batch) w
        join answer a on a.digest = w.digest and not a.void
        join question q on q.key = w.question_key
        join ticket t on t.key = w.case_key
        left join score shown
            on (shown.case_key, shown.question_key, shown.shown_until) = (w.case_key, w.question_key, 'infinity')
        order by w.case_key, w.question_key, w.revision desc, w.contract_key = q.serving_key desc, w.contract_key
    ), ranked as (
        select *, fit_to_show and not coalesce(bool_or(fit_to_show) over earlier, false) as shows
        from candidate
        window earlier as (partition by case_key, question_key rows between unbounded preceding and 1 preceding)
    ), replaced as (
        update score set shown_until = stamp
        where ctid = any (array(select shown_row from ranked where shows and shown_row is not null))
        returning 1
    )
    insert into score (case_key, answer_id, scored_at, shown_until, question_key, contract_key, revision, score, choice)
    select case_key, id, stamp, case when shows then timestamptz 'infinity' end, question_key, contract_key, revision,
           score, choice
    from ranked
    where (select count(*) from replaced) >= 0;  -- makes the update finish first, for the unique index
    get diagnostics recorded = row_count;
    return recorded;
end $$;

-- blame is "case" (it fails now), "attempt" (it loses one of three) or "outage" (it was in flight when the server went
-- away, which costs no attempt; but a text that is there eight times, ever further apart, is what brings it down).
create function record_fault(my_lease uuid, the_digest uuid, blame text, reason text) returns void
language plpgsql set search_path = backscore, pg_temp as $$
declare
    spent integer;
    present integer;
begin
    select max(attempts) + (blame <> 'outage')::integer, max(outages) + (blame = 'outage')::integer into spent, present
    from claim where digest = the_digest and lease = my_lease;
    if blame = 'case' or spent >= 3 or present >= 8 then
        with failed as (delete from claim where digest = the_digest and lease = my_lease returning *)
        insert into failure (case_key, contract_key, revision, attempts, reason)
        select case_key, contract_key, revision, spent + present,
               case when blame = 'outage' then 'The server went down each time that it was given this text.'
                    else reason end
        from failed
        on conflict do nothing;
    else
        -- A long text rests longer, so that a short one which only timed out in line behind it goes first next time.
        update claim
        set lease = null, attempts = spent, outages = present,
            retry_at = now() + interval '1 second' * case when blame = 'outage' then 2 ^ (present - 1)
                                                          else 2 * spent + least(text_bytes / 2000.0, 10) end
        where digest = the_digest and lease = my_lease;
    end if;
end $$;

-- Stores a batch (answers by digest, and faults) and puts back whatever else the lease had claimed,
-- but for a text that is still in flight. Under a lost lease it changes nothing.
create function store_outcomes(my_lease uuid, answers jsonb, faults jsonb, in_flight uuid) returns boolean
language plpgsql set search_path = backscore, pg_temp as $$
declare
    my_server integer;
    digests uuid[];
    newest bigint;
    latency_ms double precision;
    answered answered_case[];
begin
    perform lock_scoring();
    select server_key into my_server from live_lease where lease = my_lease;
    if not found then
        return false;
    end if;

    with stored as (
        insert into answer (digest, server_key, tokens, latency_ms, score, choice, profile, probabilities)
        select e.key::uuid, my_server, a.tokens, a.latency_ms, a.score, a.choice, a.profile, a.probabilities
        from jsonb_each(answers) e
        cross join jsonb_to_record(e.value) a (
            tokens integer, latency_ms real, score smallint, choice smallint, profile text, probabilities smallint[]
        )
        where exists (select from claim k where k.digest = e.key::uuid and k.lease = my_lease offset 0)
        returning id, digest, answer.latency_ms
    )
    select array_agg(digest), max(id), avg(stored.latency_ms) into digests, newest, latency_ms from stored;

    if digests is not null then
        with settled as (delete from claim k where k.digest = any (digests) returning k.*)
        select array_agg((digest, case_key, question_key, contract_key, revision)::answered_case) into answered
        from settled;
        perform record_scores(answered);
        update server
        set last_answer = newest, answered_at = now(),
            seconds_per_answer = coalesce(0.8 * seconds_per_answer + 0.2 * latency_ms / 1000, latency_ms / 1000)
        where key = my_server;
        update question set paused_reason = null
        where paused_reason is not null and key in (select question_key from unnest(answered));
    end if;

    update server set total_failures = total_failures + jsonb_array_length(faults)
    where key = my_server and faults <> '[]';
    perform record_fault(my_lease, f.digest, f.blame, f.reason)
    from jsonb_to_recordset(faults) f (digest uuid, blame text, reason text);
    perform requeue_claims(my_lease, in_flight);
    return true;
end $$;
select plan_by_index('store_outcomes', replan => true);

-- `progress` reads these sums, so that its cost does not grow with the work that is done.
create function count_scores() returns trigger
language plpgsql set search_path = backscore, pg_temp as $$
begin
    if tg_op <> 'DELETE' then
        insert into running_count (contract_key, change)
        select contract_key, count(*) from added where shown_until = 'infinity' group by 1;
    end if;
    if tg_op <> 'INSERT' then
        insert into running_count (contract_key, change)
        select contract_key, -count(*) from gone where shown_until = 'infinity' group by 1;
    end if;
    return null;
end $$;

create trigger count_insert after insert on score referencing new table as added
for each statement execute function count_scores();

create trigger count_update after update on score referencing old table as gone new table as added
for each statement execute function count_scores();

create trigger count_delete after delete on score referencing old table as gone
for each statement execute function count_scores();
