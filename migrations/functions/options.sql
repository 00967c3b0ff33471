-- Settings of the functions, in one place.

do $$
declare
    routine record;
    setting text;
begin
    for routine in
        select p.oid::regprocedure as signature, p.proname, p.prosecdef
        from pg_proc p join pg_language l on l.oid = p.prolang
        where p.pronamespace = 'backscore'::regnamespace and l.lanname = 'plpgsql'
    loop
        execute format('alter function %s set search_path = backscore, pg_temp set jit = off', routine.signature);

        -- These work on a batch, and their tables can grow a thousandfold before statistics notice. Following the
        -- joins as written, by index, is right at every size, where a plan chosen for an empty table is not.
        continue when routine.proname <> all (array[
            'put_cases', 'put_labels', 'label', 'erase_revisions', 'erase_cases', 'forget_earlier_revisions',
            'claim_work', 'claimed_texts', 'requeue_cases', 'store_outcomes', 'void_unverified', 'next_step',
            'take_slot', 'tick', 'store_source_changes'
        ]);
        foreach setting in array array[
            'enable_seqscan = off', 'enable_bitmapscan = off', 'enable_hashjoin = off', 'enable_mergejoin = off',
            'enable_material = off', 'join_collapse_limit = 1', 'plan_cache_mode = force_generic_plan'
        ] loop
            execute format('alter function %s set %s', routine.signature, setting);
        end loop;
    end loop;
end $$;

revoke all on all functions in schema backscore from public;
