-- needs: scores/present
-- Reading events, and trimming old ones.

-- A case's learned probability follows its score by a moment. Its event is `early` until then, and is held back with
-- those after it, but for no more than five seconds.
create view described_event as
select e.id, lpad(e.id::text, 16, '0') as cursor, e.kind, t.case_id, q.name as question, s.p, s.decision, s.best,
       s.p_best, s.status, e.backlog, e.detail, e.at,
       coalesce(s.provisional and e.at > clock_timestamp() - interval '5 seconds', false) as early
from event e
cross join lateral (select name from question where key = e.question_key offset 0) q
left join lateral (select case_id from ticket where key = e.case_key offset 0) t on true
left join lateral (select * from scores where case_id = t.case_id and question = q.name offset 0) s on true;

create function events(after text default null, at_most integer default 10000)
returns table (
    cursor text, kind text, case_id text, question text, p float8, decision text, best text, p_best float8,
    status text, backlog boolean, detail text, at timestamptz
) language plpgsql stable security definer
set search_path = backscore, pg_temp as $$
declare
    trimmed bigint := (select trimmed_through from feed);
    newest bigint := (select last_value from event_id_seq);  -- the event itself may have been erased
    reached bigint := case when after is null then trimmed when after ~ '^[0-9]{16}$' then after::bigint end;
begin
    if reached is null or reached > newest then
        raise exception 'backscore.events: % is no cursor of this feed. Pass that of the last event you handled.',
            quote_literal(left(after, 40)) using errcode = 'invalid_parameter_value';
    elsif reached < trimmed then
        raise exception 'backscore.events: events after that cursor are gone, as each is kept for seven days. '
                        'Catch up from backscore.scores, and start again without a cursor.'
            using errcode = 'invalid_parameter_value', hint = 'trimmed';
    elsif at_most is null or at_most < 1 then
        raise exception 'backscore.events: at_most must be 1 or more.' using errcode = 'invalid_parameter_value';
    end if;
    return query
    select e.cursor, e.kind, e.case_id, e.question, e.p, e.decision, e.best, e.p_best, e.status, e.backlog,
           e.detail, e.at
    from (
        select *, bool_or(early) over (order by id) as held
        from described_event
        where id = any (array(select id from event where id > reached order by id limit at_most))
    ) e
    where not e.held order by e.id;
end $$;
select plan_by_index('events', replan => false);

comment on function events is
    'What happened after a cursor, oldest first: scored, failed, withdrawn, map, threshold or learner. '
    'p, decision, best, p_best and status are the case''s as they are now. No text. Kept for seven days.';

-- The oldest events, as far as they are past their seven days and not waiting for the webhook.
create view expired_event as
select id from (select id, at from event order by id limit 10000) oldest
where at < now() - interval '7 days' and id < coalesce((select min(event_id) from delivery), id + 1);

create function trim_events() returns void language plpgsql set search_path = backscore, pg_temp as $$
declare
    through bigint := (select max(id) from expired_event);
begin
    if through is null then
        return;
    end if;
    perform lock_erasure(shared => true);
    update feed set trimmed_through = greatest(trimmed_through, through);
    delete from event where id <= through;
end $$;
