-- needs: scoring/queue
-- Bringing the queue and the view in line with new settings, a step at a time.
--
-- `apply` does not wait for writers, and they do not wait for it. It starts a rebuild, which walks through all the
-- cases that it can see. Each writer notes the settings that it went by, and where those turn out to have been
-- replaced, its cases are looked at again. No step's work depends on how many cases there are.

create function cases_per_step() returns integer language sql immutable return 2000;

create function settings_version() returns integer
language plpgsql stable set search_path = backscore, pg_temp as $$
begin
    return (select i.settings_version from installation i);
end $$;

-- settings_seen must have been read before any question or contract was.
create function note_write(settings_seen integer, keys bigint[]) returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    insert into recent_write (settings_version, case_keys) select settings_seen, keys where cardinality(keys) > 0;
end $$;

-- Puts into the view the scores that these cases already have under the serving contract.
create function show_ready_scores(the_question integer, keys bigint[]) returns void
language plpgsql set search_path = backscore, pg_temp as $$
declare
    serving integer := (select serving_key from question where key = the_question);
    stamp timestamptz := clock_timestamp();
begin
    with ready as materialized (
        select s.*
        from ticket t
        cross join lateral (
            select * from score
            where (case_key, question_key, contract_key, revision) = (t.key, the_question, serving, t.revision)
              and not void
            order by shown_until desc nulls last limit 1
        ) s
        where t.key = any (keys) and s.shown_until is distinct from 'infinity'
    ), replaced as (
        update score set shown_until = stamp
        where case_key = any (array(select case_key from ready)) and question_key = the_question
          and shown_until = 'infinity'
        returning 1
    )
    insert into score (case_key, answer_id, scored_at, shown_until, question_key, contract_key, revision, score, choice)
    select case_key, answer_id, stamp, 'infinity', question_key, contract_key, revision, score, choice
    from ready
    where (select count(*) from replaced) >= 0;  -- makes the update finish first, for the unique index
end $$;
select plan_by_index('show_ready_scores', replan => true);

-- Gives each of these cases the places in the queue that it needs under the present contract, and takes the others
-- away. It decides in one statement, so that a case which is edited meanwhile keeps the place that its writer gives it.
create function queue_missing(the_question integer, keys bigint[]) returns void
language plpgsql set search_path = backscore, pg_temp as $$
declare
    c contract;
    dropped tid[];
    since timestamptz := (select i.since from installation i);
begin
    select contract.* into c from question q join contract on contract.key = q.contract_key where q.key = the_question;
    with need as materialized (
        select t.key, t.created_at, t.revision, lane_for(t.created_at, t.timed) as own_lane,
               not present.settled as for_view,
               -- `since` holds back no labelled case.
               (not first.settled or (not present.settled and t.created_at < since))
               and exists (select from current_label l where (l.case_key, l.label_set) = (t.key, c.label_set) offset 0)
                   as for_label
        from ticket t
        cross join settled(t.key, the_question, c.key, t.revision) present
        cross join settled(t.key, the_question, c.key, t.first_revision) first
        where t.key = any (keys)
    ), places as materialized (
        select n.*, has.lanes, has.needless
        from need n
        cross join lateral (
            select coalesce(array_agg(lane), '{}') as lanes, array_agg(place) filter (where case lane
                       when 'new' then false  -- it may be there for the contract that still serves
                       when 'labelled' then not n.for_label
                       when 'backlog' then n.for_label or not n.for_view
                       else not n.for_view
                   end) as needless
            from places_of(the_question, n.key, n.created_at)
        ) has
    ), added as (
        insert into queue (case_key, created_at, question_key, lane, edited)
        select key, created_at, the_question, wanted.lane, revision > 1
        from places
        cross join lateral (
            select lane 'labelled' where for_label
            union all
            select own_lane where for_view and (own_lane = 'new' or not (for_label or lanes && '{new, sample}'))
        ) wanted (lane)
        where wanted.lane <> all (lanes)
    )
    select array_agg(place) into dropped from places, unnest(needless) place;
    perform drop_places(dropped);
end $$;
select plan_by_index('queue_missing', replan => true);

create function continue_rebuild(the_question integer) returns void
language plpgsql set search_path = backscore, pg_temp as $$
declare
    below bigint := (select below_key from queue_rebuild where question_key = the_question);
    keys bigint[] := array(select key from ticket where key < below order by key desc limit cases_per_step());
begin
    perform show_ready_scores(key, keys), queue_missing(key, keys) from question where key = the_question and active;
    if found and cardinality(keys) = cases_per_step() then
        update queue_rebuild set below_key = keys[cardinality(keys)] where question_key = the_question;
    else
        delete from queue_rebuild where question_key = the_question;
    end if;
end $$;
select plan_by_index('continue_rebuild', replan => true);

-- Starts a walk through all cases, newest first, and takes its first step. catch_up takes the others.
create function rebuild_queue(the_question integer) returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    insert into queue_rebuild (question_key, below_key) values (the_question, 9223372036854775807)
    on conflict (question_key) do update set below_key = excluded.below_key;
    perform continue_rebuild(the_question);
end $$;

-- Does for these cases what `apply` would have done, had it seen their writers' work. It never waits for a row.
create function mend_late_writes(keys bigint[]) returns void
language plpgsql set search_path = backscore, pg_temp as $$
declare
    zone text := (select timezone from installation);
begin
    update label_event e set label_set = (select joined_to from joined_label_set j where j.label_set = e.label_set)
    where id = any (array(
        select id from label_event
        where case_key = any (keys) and label_set in (select label_set from joined_label_set) for update skip locked
    ));
    update ticket set day = created_at at time zone zone
    where key = any (array(
        select key from ticket
        where key = any (keys) and day <> (created_at at time zone zone)::date for no key update skip locked
    ));
    perform queue_missing(key, keys) from question where active;
end $$;
select plan_by_index('mend_late_writes', replan => true);

-- Clears the oldest notes of writers, and returns the cases of those that went by earlier settings.
create function take_late_writes() returns bigint[]
language plpgsql set search_path = backscore, pg_temp as $$
declare
    present integer;
    keys bigint[];
begin
    -- While `apply` has this row, any note may be about to turn late, so none is cleared.
    select i.settings_version into present from installation i where exists (select from recent_write)
    for share skip locked;
    if not found then
        return null;
    end if;
    with oldest as (
        select ctid, case when settings_version < present then cardinality(case_keys) else 0 end as late
        from recent_write limit 10 * cases_per_step() for update skip locked
    ), taken as (
        delete from recent_write where ctid = any (array(
            select ctid from (select ctid, sum(late) over (rows unbounded preceding) - late as before from oldest) sums
            where before < cases_per_step()
        ))
        returning settings_version, case_keys
    )
    select array_agg(key) into keys from taken, unnest(case_keys) key where settings_version < present;
    return keys;
end $$;

create view due_catch_up as
select from installation i
where exists (select from queue_rebuild)
   or exists (select from recent_write w where w.settings_version < i.settings_version);

-- Takes one step, and returns whether there was one to take.
create function catch_up() returns boolean
language plpgsql set search_path = backscore, pg_temp as $$
declare
    late bigint[];
begin
    perform lock_scoring();
    late := take_late_writes();
    if late is not null then
        perform mend_late_writes(late);
        return true;
    end if;
    perform continue_rebuild(question_key) from (select * from queue_rebuild order by below_key desc limit 1) next;
    if found then
        return true;
    end if;
    delete from queue where ctid = any (array(
        select ctid from queue where question_key = any (array(select key from question where not active))
        limit 10 * cases_per_step() for update skip locked
    ));
    return found;
end $$;
select plan_by_index('catch_up', replan => false);
