-- Each case's probabilities, worked out when they are read. Postgres skips the joins behind columns that a
-- query does not use. Readers may not run internal functions, even through a view, so none is called here.

-- An option's weight is exp(slope * ln(raw + half a step) + offset), as in numerics/options/option_map.py. Without
-- an option map, the picked option gets its curve's value or its raw score, and the others share the rest.
create view case_value as
select t.key as case_key, t.case_id, t.created_at, t.day, t.attributes,
       q.key as question_key, q.name as question, q.contract_key as present_key,
       s.contract_key, c.contract_id, c.options, c.map_id,
       s.answer_id, s.scored_at, s.score, s.choice, s.score / 10000::float8 as p_raw,
       f.case_key is not null as failed,
       case when s.contract_key = q.contract_key and s.revision = t.revision then 'scored'
            when f.case_key is not null then 'failed'
            else 'pending' end as status,
       coalesce(s.revision <> t.revision or s.contract_key not in (q.serving_key, q.contract_key), false) as stale,
       mapped.p as p_recalibrated,
       coalesce(learned.p, pick.p) as p,
       -- The same as p for a yes-or-no question, and quicker to add up.
       case when s.choice is null then coalesce(learned.p, point.p, s.score / 10000::float8) end as p_yes,
       case when s.choice is null then array[coalesce(learned.p, point.p, s.score / 10000::float8)]
            else coalesce(learned.distribution::float8[], array(
                select case when position = s.choice then pick.p else weight * rest.per_weight end
                from unnest(weights.each) with ordinality o (weight, position)
            ))
       end as distribution,
       coalesce(learned.best, case when overruled then array_position(weights.each, weights.runner_up)
                                   else s.choice end) as best,
       coalesce(learned.p_best, case when overruled then weights.runner_up * rest.per_weight
                                     when s.choice is not null then pick.p end) as p_best,
       case when c.has_levels
            then coalesce(learned.level, (s.choice - 1) * pick.p + weights.other_levels * rest.per_weight) end as level,
       case when learned.learner_key is null then c.thresholds else c.learned_thresholds end as thresholds,
       learned.learner_key, coalesce(c.is_learning and learned.learner_key is null, false) as provisional
from ticket t
-- Each ticket meets each active question. Written as an equality it is a hash join, which processes can share.
join question q on q.active = (t.revision > 0)
left join score s on (s.case_key, s.question_key, s.shown_until) = (t.key, q.key, 'infinity')
left join serving c on c.contract_key = s.contract_key
left join map_point point on point.place = c.map_key * 100000::bigint + s.score
left join learned on (learned.case_key, learned.series_key, learned.revision, learned.answer_id)
                   = (s.case_key, c.series_key, s.revision, s.answer_id)
left join failure f on (f.case_key, f.contract_key, f.revision) = (t.key, q.contract_key, t.revision)
left join lateral (
    select array_agg(weight) as each, sum(weight) filter (where position = s.choice) as picked,
           sum(weight) filter (where position <> s.choice) as others,
           max(weight) filter (where position <> s.choice) as runner_up,
           sum(weight * (position - 1)) filter (where position <> s.choice) as other_levels
    from (
        select position, exp(coalesce(c.option_slope, 1) * ln((raw + 0.5::float8) / 10000) + coalesce("offset", 0))
        from unnest((select probabilities from answer where id = s.answer_id), c.option_offsets)
            with ordinality o (raw, "offset", position)
        where s.choice is not null
        offset 0
    ) o (position, weight)
) weights on true
cross join lateral (
    select case when c.option_slope is null then point.p else weights.picked / (weights.picked + weights.others) end
) mapped (p)
cross join lateral (select coalesce(mapped.p, s.score / 10000::float8)) pick (p)
cross join lateral (
    select case when c.option_slope is null then (1 - pick.p) / weights.others
                else 1 / (weights.picked + weights.others) end
) rest (per_weight)
cross join lateral (select c.map_key is not null and weights.runner_up * rest.per_weight > pick.p) best (overruled)
where q.active;
