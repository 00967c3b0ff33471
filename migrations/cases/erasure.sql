-- Erasing cases, or their earlier revisions. Maps and releases hold only sums and stay.

-- Removes everything that was derived from the revisions before `kept` (all of them when kept is null).
create function erase_revisions(keys bigint[], kept integer) returns jsonb
language plpgsql set search_path = backscore, pg_temp as $$
declare
    below integer := coalesce(kept, 2147483647);
    revisions bigint;
    signatures bigint;
    answers bigint;
    used bigint[];
begin
    perform lock_erasure(shared => false), lock_scoring();
    delete from revision where case_key = any (keys) and number < below;
    get diagnostics revisions = row_count;
    delete from signature where case_key = any (keys) and revision < below;
    get diagnostics signatures = row_count;
    delete from failure where case_key = any (keys) and revision < below;
    -- Without its claim, an answer that is in flight will not be stored.
    delete from claim where (case_key in (select unnest(keys))) is true and revision < below;
    with gone as (delete from score where case_key = any (keys) and revision < below returning answer_id)
    select array_agg(answer_id) into used from gone;
    delete from answer a where a.id = any (used) and not exists (select from score s where s.answer_id = a.id offset 0);
    get diagnostics answers = row_count;
    return jsonb_build_object(
        'revisions', revisions, 'signatures', signatures, 'scores', coalesce(cardinality(used), 0), 'answers', answers
    );
end $$;
select plan_by_index('erase_revisions', replan => true);

create function erase_cases(ids text[]) returns jsonb
language plpgsql set search_path = backscore, pg_temp as $$
declare
    gone ticket[];
    keys bigint[];
    removed jsonb;
    labels bigint;
begin
    -- First, so that we wait for these cases' writers before we hold up scoring.
    with deleted as (delete from ticket t where t.case_id = any (ids collate "C") returning t)
    select coalesce(array_agg(t), '{}'), array_agg((t).key) into gone, keys from deleted;
    removed := erase_revisions(keys, null);
    insert into running_count (contract_key, change) select 0, -cardinality(gone) where cardinality(gone) > 0;
    update source_mark set odd_case = null where odd_case = any (keys);
    delete from seen_label where case_key = any (keys);
    delete from label_event where case_key = any (keys);
    get diagnostics labels = row_count;
    delete from queue where ctid = any (array(
        select w.ctid from unnest(gone) t
        cross join question q
        cross join lateral (
            select ctid from queue
            where question_key = q.key and lane = any (enum_range(null::lane))
              and created_at = t.created_at and case_key = t.key
            for update skip locked
        ) w
    ));
    return removed || jsonb_build_object('cases', cardinality(gone), 'labels', labels);
end $$;
select plan_by_index('erase_cases', replan => true);

create function forget_cases(ids text[]) returns jsonb
language plpgsql set search_path = backscore, pg_temp as $$
declare
    removed jsonb := erase_cases(ids);
begin
    insert into tombstone select tombstone_for(case_id, i.id) from installation i, unnest(ids) case_id
    on conflict do nothing;
    delete from source_change where ctid = any (array(
        select ctid from source_change where (case_id in (select unnest(ids))) is true for update skip locked
    ));
    return removed;
end $$;

create function forget(case_id text) returns jsonb
language plpgsql strict security definer set search_path = backscore, pg_temp as $$
begin
    return forget_cases(array[case_id]);
end $$;

comment on function forget is
    'Erases a case and keeps it from coming back. Returns what was removed. Scoring waits until the caller commits.';

create function forget_earlier_revisions(case_id text) returns jsonb
language plpgsql strict security definer set search_path = backscore, pg_temp as $$
declare
    t ticket;
begin
    update ticket set first_revision = revision where ticket.case_id = forget_earlier_revisions.case_id collate "C"
    returning * into t;
    if not found then
        raise exception 'backscore.forget_earlier_revisions: there is no case %.', quote_literal(left(case_id, 60))
            using errcode = 'invalid_parameter_value';
    end if;
    return erase_revisions(array[t.key], t.revision);
end $$;

comment on function forget_earlier_revisions is
    'Erases all but a case''s present revision, for a ticket that was redacted at its source.';
