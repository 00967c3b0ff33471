-- Maps, and the attempts that made them.

create or replace view maps as
select m.map_id, q.name as question, m.version, c.id as contract_id, d.method, m.cutoff, d.fit_count, d.fit_positives,
       q.active and c.key = q.serving_key and m.key is not distinct from c.map_key as active,
       m.key is not distinct from c.map_key and c.map_pinned as pinned,
       exists (select from release r where r.map_key = m.key) as released,
       d.synthetic, m.created_at, d.x, d.y, d.interpolation, d.out_of_bounds, d.fit_data_sha256, d.software,
       d.comparison, d.decision
from map m
join question q on q.key = m.question_key
join contract c on c.key = m.contract_key
cross join json_to_record(m.document) d (
    method text, fit_count integer, fit_positives integer, synthetic boolean, x float8[], y float8[],
    interpolation text, out_of_bounds text, fit_data_sha256 text, software jsonb, comparison jsonb, decision text
);

select describe('maps', 'Every calibration map. A map never changes and is never deleted.', '{
    "map_id": "The map''s name, such as refund-v3.",
    "question": "The question''s name.",
    "version": "Its number among the question''s maps.",
    "contract_id": "The only contract to whose scores it applies.",
    "method": "How it was fitted: isotonic, beta or options.",
    "cutoff": "It was fitted only on cases before this time; among cases at this very time, on those before the cutoff''s id.",
    "fit_count": "The distinct cases that it was fitted on.",
    "fit_positives": "How many of those were a yes, or a right pick.",
    "active": "Whether it serves now.",
    "pinned": "Whether `maps use` holds it in place.",
    "released": "Whether it has been tested on a holdout.",
    "synthetic": "Whether it rests on scores from a stand-in or on invented ones.",
    "created_at": "When it was written.",
    "x": "The knots'' raw scores.",
    "y": "The knots'' probabilities.",
    "interpolation": "What happens between knots: linear.",
    "out_of_bounds": "What happens beyond the knots: clip.",
    "fit_data_sha256": "The hash of the scores and labels that it was fitted on.",
    "software": "The versions that fitted it.",
    "comparison": "Each candidate''s out-of-fold loss, the raw score included.",
    "decision": "Why it was or was not promoted."
}');

create or replace view refits as
select r.id as refit_id, q.name as question, c.id as contract_id, r.started_at, r.finished_at, r.outcome, r.reason,
       m.map_id, r.cutoff, r.labelled, r.duplicates_dropped, r.disagreeing_groups
from refit r
join contract c on c.key = r.contract_key
join question q on q.key = c.question_key
left join map m on m.key = r.map_key;

select describe('refits', 'Every attempt to fit a map, with its outcome.', '{
    "refit_id": "Attempts are numbered in order.",
    "question": "The question''s name.",
    "contract_id": "The contract whose scores it used.",
    "started_at": "When it began.",
    "finished_at": "When it ended.",
    "outcome": "running, promoted, not promoted, unchanged (the map in use stays), held (a field leaks, or biased labels hold back an isotonic map), no map, interrupted or error.",
    "reason": "Why.",
    "map_id": "The map that it wrote, if any.",
    "cutoff": "Its cutoff.",
    "labelled": "The scored, labelled cases before the cutoff.",
    "duplicates_dropped": "How many of those were near-duplicates of an earlier one.",
    "disagreeing_groups": "Groups of near-duplicates among those whose labels differ."
}');
