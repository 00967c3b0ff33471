-- needs: counts/error
-- From a cell's sums to its count and interval.

create type cell_count as (
    estimate float8,
    low float8,  -- null, as is `high`, when the error's variance is not known
    high float8,
    chance float8  -- the variance of `estimate` among periods in which nothing has changed
);

create function count_cell(cell cell_scores, labels cell_labels, wave wave, level_sd float8, belief float8)
returns cell_count language plpgsql immutable set search_path = backscore, pg_temp as $$
declare
    z constant float8 := 1.96;
    error constant p_error := cell_error(cell, labels, wave, level_sd, belief);
    -- Probabilities that no fit vouches for are taken to explain nothing.
    strength constant float8 := case when level_sd is null then 0 else explained(cell.mean_p, cell.mean_square) end;
    reached constant float8 := cell.cases - cell.unreached;
    known constant float8 := coalesce(labels.replacing_positives, 0);
    rest constant float8 := reached - coalesce(labels.replacing, 0);
    rest_p constant float8 := (reached * cell.mean_p - coalesce(labels.replaced_p, 0)) / greatest(rest, 1);
    share constant float8 := share_at(log_odds(least(greatest(rest_p, 0), 1)) + error.mean);
    spread constant float8 := share * (1 - share);
    -- The variance that one case's score gives the count, through mean p and through the wave that is read from that.
    of_a_score constant float8 := strength * spread ^ 2 / (cell.mean_p * (1 - cell.mean_p) + 1e-9)
                                  * ((1 + belief * wave.gain) * (1 - error.from_labels)) ^ 2;
    of_sampling constant float8 := reached ^ 2 * cell.sampling * of_a_score;
    -- Wilson's interval, for the variance of the error, of chance among the cases, and of reading only some.
    pull constant float8 := z ^ 2 * (spread * error.variance + (1 - strength) * cell.repeats / greatest(rest, 1)
                                     + of_sampling / greatest(rest, 1) ^ 2 / (spread + 1e-12));
    margin constant float8 := sqrt(pull * spread + pull ^ 2 / 4);
begin
    return (
        known + rest * share,
        known + rest * (share + pull / 2 - margin) / (1 + pull),
        known + rest * (share + pull / 2 + margin) / (1 + pull),
        cell.repeats * (known + rest * (share ^ 2 + of_a_score)) + of_sampling
            + (rest * spread) ^ 2 * error.label_chance
    )::cell_count;
end $$;

-- Each option's count in each cell that has tickets. `as_wave` is the count if the scores' whole difference from the
-- usual ones were a wave.
create function cell_counts(the_question integer, period text, attribute text, first_day date, last_day date)
returns table (
    starts date, segment text, option integer, cases bigint, scored bigint, labelled bigint,
    counted cell_count, as_wave cell_count
) language plpgsql stable set search_path = backscore, pg_temp as $$
#variable_conflict use_column
declare
    -- A count may leave out this share of its cell for want of scores. Its interval then allows for all of those.
    most_unreached constant float8 := 0.1;
    fit record;
    fitted_days daterange;
begin
    select coalesce(cardinality(c.options), 1) as options, f.level_sd,
           (f.fitted_since at time zone i.timezone)::date as first_day,
           (f.cutoff at time zone i.timezone)::date as last_day
    into fit
    from installation i
    cross join question q
    join contract c on c.key = q.serving_key
    left join served_fit f on f.contract_key = c.key and f.level_sd is not null
    where q.key = the_question;
    fitted_days := case when fit.first_day <= fit.last_day then daterange(fit.first_day, fit.last_day, '[]') end;

    return query
    with modelled as materialized (
        select s.starts, s.segment, s.option, s.cases, s.scored, s.unreached, coalesce(l.labelled, 0) as labelled,
               s.cases - coalesce(l.labelled, 0) as unlabelled,
               coalesce(l.positives, 0) as positives, coalesce(l.blur, 0) as blur,
               case when is_reached then count_cell(s, l, w, fit.level_sd[s.option], w.belief) end as counted,
               case when is_reached then count_cell(s, l, w, fit.level_sd[s.option], 1) end as as_wave
        from cell_scores(the_question, fit.options, period, attribute, first_day, last_day) s
        left join cell_labels(the_question, period, attribute, first_day, last_day, fitted_days) l
          on (l.starts, coalesce(l.segment, ''), l.option) = (s.starts, coalesce(s.segment, ''), s.option)
        left join usual_scores(the_question, fit.options, fit.first_day, fit.last_day) u on u.option = s.option
        cross join lateral (select s.unreached <= most_unreached * s.cases) enough (is_reached)
        cross join read_wave(s, u) w
    ), bounded as (  -- every label bounds its cell, even one that speaks for no other ticket
        select *, greatest(ceil(positives - blur), 0) as lowest,
               least(floor(positives + blur) + unlabelled, cases) as highest,
               least(greatest((counted).estimate - positives, 0), unlabelled) as unlabelled_positives
        from modelled
    ), shared as (  -- the options of a choice share out the cell's tickets
        select *, positives + unlabelled_positives * coalesce(case when fit.options > 1 then
                      greatest(unlabelled - unreached, 0) / nullif(sum(unlabelled_positives) over cell, 0)
                  end, 1) as estimate
        from bounded
        window cell as (partition by starts, segment)
    )
    select starts, segment, option, cases, scored, labelled,
           case when unlabelled = 0 then by_labels
                when (counted).low is not null then (
                    estimate,
                    least(greatest(round((counted).low), lowest), floor(estimate)),
                    greatest(least(round((counted).high) + unreached, highest), ceil(estimate)),
                    (counted).chance
                )::cell_count
                when (counted).estimate is not null then (estimate, null, null, null)::cell_count
           end,
           case when unlabelled = 0 then by_labels else as_wave end
    from shared
    cross join lateral (select (positives, lowest, highest, positives + 1)::cell_count) fully_labelled (by_labels);
end $$;
