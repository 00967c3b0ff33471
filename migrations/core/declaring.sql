-- Helpers for the other files, which all run after those in this folder.

-- Comments a view and its columns from one JSON object, so that each description fits on a line.
create function describe(the_view regclass, summary text, columns json) returns void
language plpgsql set search_path = backscore, pg_temp as $$
declare
    c record;
begin
    execute format('comment on view %s is %L', the_view, summary);
    for c in select * from json_each_text(columns) loop
        execute format('comment on column %s.%I is %L', the_view, c.key, c.value);
    end loop;
end $$;

-- For a function that looks rows up by key, in tables that can grow a thousandfold before statistics notice. Following
-- its joins as written, by index, is right at every size. One that works on batches must also `replan`: a plan that is
-- kept from when a table was empty scans it whole for each row of a batch.
create function plan_by_index(routine regproc, replan boolean) returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    execute format(
        'alter function %s set enable_seqscan = off set enable_bitmapscan = off set enable_hashjoin = off '
        'set enable_mergejoin = off set enable_material = off set join_collapse_limit = 1 set plan_cache_mode = %s',
        routine::oid::regprocedure, case when replan then 'force_custom_plan' else 'force_generic_plan' end
    );
end $$;
