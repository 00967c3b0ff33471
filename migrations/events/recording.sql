-- Writing events. Triggers do it, once a statement, so that no writer of a score or a map can forget to.

create type case_event as (case_key bigint, question_key integer, revision integer, kind text, detail text);

-- A case is new, and not backlog, if it arrived within an hour of its creation and after the question was added,
-- however long it then waited. A time that is only a date stands for its whole day. Scoring the same text again, as
-- after a rewording, is backlog.
create function record_case_events(happened case_event[]) returns void language plpgsql
set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    insert into event (case_key, question_key, kind, detail, backlog)
    select h.case_key, h.question_key, h.kind, h.detail, not (
               t.timed and t.arrived_at <= t.created_at + case when is_date then interval '25 hours' else '1 hour' end
               and t.arrived_at >= (select min(created_at) from contract where question_key = h.question_key)
               and not exists (
                   select from score s
                   where (s.case_key, s.question_key, s.revision) = (h.case_key, h.question_key, h.revision)
                     and s.shown_until < 'infinity' and not s.void
               )
           )
    from unnest(happened) h
    cross join lateral (
        select timed, created_at, arrived_at,
               created_at = day::timestamp at time zone (select timezone from installation) as is_date
        from ticket where key = h.case_key offset 0
    ) t;
end $$;
select plan_by_index('record_case_events', replan => false);

create function record_scored() returns trigger language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform record_case_events(array_agg((case_key, question_key, revision, 'scored', null)::case_event))
    from added where shown_until = 'infinity' having count(*) > 0;
    return null;
end $$;

create trigger record_scored after insert on score referencing new table as added
for each statement execute function record_scored();

create function record_withdrawn() returns trigger language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform record_case_events(array_agg((case_key, question_key, revision, 'withdrawn', null)::case_event))
    from (
        select case_key, question_key, revision, answer_id, scored_at from gone where shown_until = 'infinity'
        intersect
        select case_key, question_key, revision, answer_id, scored_at from added where void
    ) withdrawn
    having count(*) > 0;
    return null;
end $$;

create trigger record_withdrawn after update on score referencing old table as gone new table as added
for each statement execute function record_withdrawn();

-- The reason stays out: `failures` has it, and a server's error can quote what it was sent.
create function record_failed() returns trigger language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform record_case_events(array_agg((f.case_key, q.key, f.revision, 'failed', null)::case_event))
    from added f
    join question q on q.contract_key = f.contract_key
    where f.revision = (select revision from ticket where key = f.case_key)
    having count(*) > 0;
    return null;
end $$;

create trigger record_failed after insert on failure referencing new table as added
for each statement execute function record_failed();

create function record_question_event(the_question integer, the_kind text, the_detail text) returns void
language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform lock_scoring();
    insert into event (question_key, kind, detail, backlog) values (the_question, the_kind, the_detail, false);
end $$;

-- A question's map changes when its serving contract gets another, and when another contract starts to serve.
create function record_map_of_contract() returns trigger language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform record_question_event(q.key, 'map', (select map_id from map where key = new.map_key))
    from question q where q.serving_key = new.key;
    return null;
end $$;

create trigger record_map after update of map_key on contract
for each row when (old.map_key is distinct from new.map_key) execute function record_map_of_contract();

create function record_map_of_question() returns trigger language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform record_question_event(new.key, 'map', (select map_id from map where key = present.map_key))
    from contract earlier, contract present
    where (earlier.key, present.key) = (old.serving_key, new.serving_key)
      and earlier.map_key is distinct from present.map_key;
    return null;
end $$;

create trigger record_map after update of serving_key on question
for each row when (old.serving_key <> new.serving_key) execute function record_map_of_question();

-- A question's [act] was added, changed or taken out.
create function record_threshold() returns trigger language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform record_question_event(
        key, 'threshold', coalesce('precision ' || new."precision", 'threshold ' || new.threshold)
    )
    from question where name = coalesce(new.question, old.question) and new is distinct from old;
    return null;
end $$;

create trigger record_threshold after insert or update or delete on goal
for each row execute function record_threshold();

-- A row that repeats the series only moves the learner on to a newer map, which has an event of its own.
create function record_learner() returns trigger language plpgsql set search_path = backscore, pg_temp as $$
begin
    perform record_question_event(q.key, 'learner', (select learner_id from learner where key = new.series_key))
    from question q
    where q.serving_key = new.contract_key and new.series_key is distinct from (
        select series_key from learner_use
        where contract_key = new.contract_key and since < new.since order by since desc limit 1
    );
    return null;
end $$;

create trigger record_learner after insert on learner_use for each row execute function record_learner();
