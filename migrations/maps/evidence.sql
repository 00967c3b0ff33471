-- needs: labels/storing, learning/values, scores/history
-- Figures from labels. Each is out of fold, from a release, or about cases that the map had not seen: never in-sample,
-- and never from a label that is still locked.

create or replace view releases as
select m.map_id, q.name as question, c.id as contract_id, r.released_at, d.verdict, d.test_count, d.test_positives,
       d.raw_brier, d.mapped_brier, d.raw_log_loss, d.mapped_log_loss, d.raw_auc, d.mapped_auc, d.time_split,
       d.synthetic, r.result, r.result #>> '{learned, learner_id}' as learner_id,
       (r.result #>> '{learned, learned, brier}')::float8 as learned_brier
from release r
join map m on m.key = r.map_key
join question q on q.key = m.question_key
join contract c on c.key = m.contract_key
cross join jsonb_to_record(r.result) d (
    verdict text, test_count integer, test_positives integer, raw_brier float8, mapped_brier float8,
    raw_log_loss float8, mapped_log_loss float8, raw_auc float8, mapped_auc float8, time_split boolean, synthetic boolean
);

select describe('releases', 'Each map''s one test on cases that nothing had looked at.', '{
    "map_id": "The map that was tested.",
    "question": "The question''s name.",
    "contract_id": "Its contract.",
    "released_at": "When the holdout was opened.",
    "verdict": "better, worse, or too few cases to tell.",
    "test_count": "Distinct cases in the holdout.",
    "test_positives": "How many of those were a yes, or a right pick.",
    "raw_brier": "The raw score''s Brier loss. Lower is better.",
    "mapped_brier": "The map''s Brier loss.",
    "raw_log_loss": "The raw score''s log loss. Lower is better.",
    "mapped_log_loss": "The map''s log loss.",
    "raw_auc": "The raw score''s ROC AUC.",
    "mapped_auc": "The map''s ROC AUC.",
    "time_split": "False when the holdout shares its time with cases that were fitted on.",
    "synthetic": "Whether a stand-in gave the scores.",
    "result": "Everything that `release --json` prints.",
    "learner_id": "The learner that was tested with the map, if one was in use.",
    "learned_brier": "The learner''s Brier loss, over all options."
}');

-- The map in use speaks for its question, or the learner if one serves. While the raw score serves, the newest attempt's raw figures do.
create view serving_evidence as
select q.name as question, m.map_id, c.map_key is not null as mapped,
       coalesce(learned.out_of_fold, m.out_of_fold) as out_of_fold, coalesce(learned.counts, m.counts) as counts, r.result,
       learned.learner_id
from question q
join contract c on c.key = q.serving_key
join map m
  on m.key = coalesce(c.map_key, (select max(key) from map where contract_key = c.key and out_of_fold is not null))
left join release r on r.map_key = m.key
left join serving_lesson learned on learned.contract_key = c.key
where q.active;

create or replace view reliability as
select e.question, e.map_id, source.name as source, score.name as score, bin.*
from serving_evidence e
cross join lateral (values ('out of fold', e.out_of_fold), ('release', e.result)) source (name, figures)
cross join (values ('raw'), ('mapped')) score (name)
cross join jsonb_to_recordset(source.figures -> (score.name || '_reliability')) bin (
    low float8, high float8, count integer, positives integer, mean_p float8, observed float8, observed_low float8,
    observed_high float8, share float8
)
where e.mapped or score.name = 'raw';

select describe('reliability', 'Stated probability against observed frequency, in bins, for the map in use.', '{
    "question": "The question''s name.",
    "map_id": "The map whose fit or release gave the figures.",
    "source": "out of fold (cases before the cutoff) or release (the holdout).",
    "score": "raw or mapped.",
    "low": "The bin''s lower edge.",
    "high": "The bin''s upper edge.",
    "count": "Distinct cases in the bin.",
    "positives": "How many of those were a yes, or a right pick.",
    "mean_p": "Their mean probability.",
    "observed": "The share that was positive, with each case weighted by the tickets that it stands for.",
    "observed_low": "The lower end of its 95% interval.",
    "observed_high": "The upper end of its 95% interval.",
    "share": "The share of all tickets that the bin stands for. Null for figures from before version 0.2."
}');

create or replace view thresholds as
select e.question, case when e.mapped then e.map_id end as map_id, line.*
from serving_evidence e
cross join jsonb_to_recordset(
    e.out_of_fold -> case when e.mapped then 'mapped_thresholds' else 'raw_thresholds' end
) line (
    threshold float8, passed integer, share float8, "precision" float8, precision_low float8, precision_high float8,
    recall float8, recall_low float8, recall_high float8
);

select describe('thresholds', 'What acting on p >= threshold would give, out of fold, over all tickets.', '{
    "question": "The question''s name.",
    "map_id": "The map in use. Null for the raw score.",
    "threshold": "The threshold on p.",
    "passed": "Distinct labelled cases that reach it.",
    "share": "The share of all tickets that reach it.",
    "precision": "The share of those that were positive.",
    "precision_low": "The lower end of its 95% interval.",
    "precision_high": "The upper end of its 95% interval.",
    "recall": "The share of positives that reach it.",
    "recall_low": "The lower end of its 95% interval.",
    "recall_high": "The upper end of its 95% interval."
}');

create or replace view weekly_calibration as
select question, week, map_id, count(*) as cases, sum(p) as expected_positives, sum(y) as positives,
       (sum(y) - sum(p)) / nullif(sqrt(sum(p * (1 - p))), 0) as z,
       avg((p - y) ^ 2) as brier, avg((p_raw - y) ^ 2) as raw_brier
from (
    select distinct on (q.name, t.key)
           q.name as question, m.map_id, s.score / 10000::float8 as p_raw,
           date_trunc('week', t.created_at at time zone (select timezone from installation))::date as week,
           coalesce(s.p_recalibrated, s.score / 10000::float8) as p,
           (l.value = coalesce(c.options[s.choice], 'yes'))::integer as y,
           -- A map can have been fitted only on cases that were opened before it was written. Of an imported map's
           -- cases we know at most that they lie before its cutoff.
           case when m.key is null then true
                when m.out_of_fold is null then t.created_at > coalesce(m.cutoff, m.created_at)
                else o.opened_at > m.created_at
           end and coalesce(l.labeled_at, l.recorded_at) >= s.scored_at as unseen
    from question q
    join contract present on present.key = q.contract_key
    join current_label l on l.label_set = present.label_set
    join ticket t on t.key = l.case_key
    -- id_hash, written out because a view's readers would need the right to execute it. The offset makes this a look-up:
    -- right after a refit Postgres still takes `opened` for empty, and would read all of it for each label.
    cross join lateral (
        select opened_at from opened where (question_key, id_hash) = (q.key, hashtextextended(t.case_id, 0)) offset 0
    ) o
    join served_score s on (s.case_key, s.question_key, s.revision) = (t.key, q.key, t.first_revision)
    join contract c on c.key = s.contract_key and c.label_set = present.label_set
    left join map m on m.key = s.map_key
    where not exists (select from seen_label where (case_key, contract_key) = (t.key, present.key) and biased)
      and q.active and not s.void and tstzrange(s.map_since, s.map_until) @> s.scored_at
    order by q.name, t.key, s.scored_at
) served
where unseen
group by question, week, map_id;

select describe('weekly_calibration', 'Is it still calibrated? The probability first served against the label that '
    'came later, for opened cases that the serving map was not fitted on. Biased labels are left out.', '{
    "question": "The question''s name.",
    "week": "The Monday of the week in which the tickets were created.",
    "map_id": "The map that served them. Null for the raw score.",
    "cases": "How many cases, repeats included.",
    "expected_positives": "The sum of the probabilities served.",
    "positives": "How many turned out to be a yes, or a right pick.",
    "z": "The gap between the two in standard errors. Beyond 3 either way is unlikely to be chance, unless many are repeats.",
    "brier": "The Brier loss of what was served.",
    "raw_brier": "The Brier loss of the raw score on the same cases."
}');
