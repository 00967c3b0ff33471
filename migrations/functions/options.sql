-- Settings of the functions, in one place.

do $$
declare
    routine record;
    setting text;
    on_batches text[] := array[
        'claim_work', 'claimed_texts', 'store_outcomes', 'requeue_cases', 'void_unverified', 'erase_revisions',
        'erase_cases', 'store_source_changes'
    ];
    on_every_call text[] := array['put_cases', 'put_labels', 'label', 'next_step', 'take_slot', 'tick'];
begin
    for routine in
        select p.oid::regprocedure as signature, p.proname
        from pg_proc p join pg_language l on l.oid = p.prolang
        where p.pronamespace = 'backscore'::regnamespace and l.lanname = 'plpgsql'
    loop
        execute format('alter function %s set search_path = backscore, pg_temp set jit = off', routine.signature);

        -- These look rows up by key, in tables that can grow a thousandfold before statistics notice. Following the
        -- joins as written, by index, is right at every size.
        continue when routine.proname <> all (on_batches || on_every_call);
        foreach setting in array array[
            'enable_seqscan = off', 'enable_bitmapscan = off', 'enable_hashjoin = off', 'enable_mergejoin = off',
            'enable_material = off', 'join_collapse_limit = 1',
            -- A plan that is kept from when a table was empty scans it whole for each row of a batch.
            'plan_cache_mode = ' || case when routine.proname = any (on_batches) then 'force_custom_plan'
                                         else 'force_generic_plan' end
        ] loop
            execute format('alter function %s set %s', routine.signature, setting);
        end loop;
    end loop;
end $$;

revoke all on all functions in schema backscore from public;
