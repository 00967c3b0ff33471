-- needs: scoring/tick, scoring/servers, health/scoring, following/health, maps/due, labels/draws, scores/deciding
-- needs: learning/versions, events/webhook
-- The one set of rules behind `status --check` and any alert. Each subject keeps its own rows beside its other views.

create or replace view health as
select * from process_health
union all select * from server_health
union all select * from scoring_health
union all select * from refit_health
union all select * from source_health
union all select * from labels_health
union all select * from map_health
union all select * from decision_health
union all select * from learning_health
union all select * from webhook_health;

select describe('health', 'A row for each thing that must work. Alert when any row is not ok.', '{
    "component": "The kind of thing, such as scheduler, workers, server, question, refit, map, source or webhook.",
    "name": "Which one.",
    "ok": "False when someone should look.",
    "state": "Its state in a word.",
    "reason": "What is wrong, and what to do.",
    "at": "Its last heartbeat, check, progress, refit or pass; for new cases, since when the oldest has waited."
}');
