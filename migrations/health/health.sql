-- The one set of rules behind `status --check` and any alert. It runs last, and joins the views SUBJECT_health.

do $$
begin
    execute 'create or replace view health as ' || (
        select string_agg(format('select * from %I', relname), ' union all ' order by oid) from pg_class
        where relnamespace = 'backscore'::regnamespace and relname like '%\_health'
    );
end $$;

select describe('health', 'A row for each thing that must work. Alert when any row is not ok.', '{
    "component": "The kind of thing, such as scheduler, workers, server, question, refit, map, source or webhook.",
    "name": "Which one.",
    "ok": "False when someone should look.",
    "state": "Its state in a word.",
    "reason": "What is wrong, and what to do.",
    "at": "Its last heartbeat, check, progress, refit or pass; for new cases, since when the oldest has waited."
}');
