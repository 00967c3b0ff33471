-- needs: scores/present
-- The HTTP API's busiest calls, each for many requests at once.

-- Calls submit for each case. One that is refused, or is locked by another transaction, holds up no other: its outcome
-- is "refused", with the reason, or "locked".
create function submit_each(ids text[], fields text[], times text[], attributes text[])
returns table (outcome text, problem text) language plpgsql
set search_path = backscore, pg_temp set lock_timeout = '50ms' as $$
begin
    for place in 1 .. cardinality(ids) loop
        begin
            problem := null;
            outcome := submit(ids[place], fields[place]::jsonb, times[place]::timestamptz, attributes[place]::jsonb);
        exception
            when data_exception then outcome := 'refused'; problem := sqlerrm;
            when lock_not_available or deadlock_detected then outcome := 'locked';
        end;
        return next;
    end loop;
end $$;

-- A function, so that the view is planned once for each connection and not for each request.
create function scores_of(ids text[]) returns table (case_id text, scores json) language plpgsql stable
set search_path = backscore, pg_temp set timezone = 'UTC' as $$
begin
    return query
    select id, found.scores
    from unnest(ids) id
    cross join stored_case_id(id) stored
    cross join lateral (
        select json_object_agg(score.question, score)
        from (
            select s.*, case when s.status = 'failed' then (
                       select f.reason from failures f where f.case_id = stored collate "C" and f.question = s.question
                   ) end as reason
            from scores s where s.case_id = stored collate "C"
        ) score
    ) found (scores);
end $$;
select plan_by_index('scores_of', replan => false);
