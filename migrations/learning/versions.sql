-- What users see of learning: each refit's finding, and whether learned values keep up.

create or replace view learners as
select q.name as question, m.map_id, l.learner_id, m.created_at,
       q.active and c.key = q.serving_key and e.map_key is not distinct from g.map_key as active,
       f.cases, f.raw_brier, f.mapped_brier, f.learned_brier, f.text_brier, f.gain_low, f.gain_high,
       l.attributes, l.erased_at, e.reason
from lesson e
join map m on m.key = e.map_key
join contract c on c.key = e.contract_key
join question q on q.key = c.question_key
left join learner l on l.key = e.learner_key
left join learning g on g.contract_key = c.key
left join lateral jsonb_to_record(e.figures) f (
    cases integer, raw_brier float8, mapped_brier float8, learned_brier float8, text_brier float8, gain_low float8,
    gain_high float8
) on true;

select describe('learners', 'For each map that a refit made, what learning from the tickets'' text adds to it. '
    'The losses are measured on cases that were left out in turn. Lower is better.', '{
    "question": "The question''s name.",
    "map_id": "The map.",
    "learner_id": "The learner that goes with the map, such as refund-text-v2. Null when learning is off or did not help.",
    "created_at": "When the refit wrote the map.",
    "active": "Whether this learner serves now.",
    "cases": "The distinct labelled cases behind the losses.",
    "raw_brier": "The raw score''s Brier loss.",
    "mapped_brier": "The map''s Brier loss.",
    "learned_brier": "The Brier loss of the score and the text together.",
    "text_brier": "The Brier loss of the text alone, without Ardana.",
    "gain_low": "The lower end of a 95% interval for mapped_brier minus learned_brier.",
    "gain_high": "Its upper end.",
    "attributes": "The attributes that the learner reads beside the text.",
    "erased_at": "When its weights were deleted, because a case that it was trained on was erased.",
    "reason": "Why the learner is used or not."
}');

create view learning_health (component, name, ok, state, reason, at) as
select 'learning', q.name, not stuck,
       case when stuck then 'behind' when g.next_key is not null then 'applying'
            when g.can_apply then 'serving' else 'retraining' end,
       case when stuck then 'Scored tickets wait for their learned value. See the scheduler''s log.' end,
       work.since
from question q
join learning g on g.contract_key = q.serving_key
cross join lateral (
    -- A pass over all cases takes about five minutes for a million.
    select min(queued_at) as since,
           coalesce(bool_or(queued_at < now() - case when fresh then interval '5 min' else interval '6 hours' end), false)
           as stuck
    from learning_work where contract_key = g.contract_key
) work
where q.active and coalesce(g.learner_key, g.next_key) is not null;
