-- needs: maps/values
-- What each question's [act] comes to, for `health` and `status`.

create view decision_health (component, name, ok, state, reason, at) as
select 'decisions', q.name, true,
       case when decided = 0 then 'none' when undecided = 0 then 'all options' else 'some options' end,
       case when rule.thresholds is null and not is_measured then format(
                'People decide every ticket until a refit has measured the probabilities in use. Label some tickets if '
                'there are no labels yet, then run `backscore refit %s`.', q.name)
            when goal.precision is not null then concat_ws(' ',
                'Decides ' || listed_decided || '.',
                case when undecided > 0 then format(
                    'The labels do not prove %s%% precision for %s, so people decide those tickets. More labels, '
                    '`learn = true` or a lower goal can change that.', trim_scale(100 * goal.precision), listed_undecided) end)
       end,
       null::timestamptz
from goal
join question q on q.name = goal.question and q.active
join serving s on s.contract_key = q.serving_key
cross join lateral (
    select case when s.series_key is null then s.thresholds else s.learned_thresholds end,
           exists (select from served_fit join proven_threshold using (map_key, served)
                   where contract_key = s.contract_key)
) rule (thresholds, is_measured)
cross join lateral (
    select count(threshold) as decided, count(*) - count(threshold) as undecided,
           array_to_string((array_agg(case
               when s.options is not null then format('%s from p_best = %s', option, threshold)
               when option = 'yes' then format('yes from p = %s', threshold)
               -- Where both are proven, `scores` says yes.
               when 1 - threshold >= rule.thresholds[2] then format('no below p = %s', rule.thresholds[2])
               else format('no up to p = %s', 1 - threshold::numeric)
           end) filter (where threshold is not null))[:10], ', ')
               || case when count(threshold) > 10 then ' and others' else '' end as listed_decided,
           array_to_string((array_agg(option) filter (where threshold is null))[:10], ' or ')
               || case when count(*) - count(threshold) > 10 then ' and others' else '' end as listed_undecided
    from unnest(coalesce(s.options, '{no, yes}'), rule.thresholds) each (option, threshold)
) options;
