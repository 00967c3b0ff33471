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
    known constant float8 := coalesce(labels.weighed_positives, 0);
    rest constant float8 := reached - coalesce(labels.weighed, 0);
    rest_p constant float8 := (reached * cell.mean_p - coalesce(labels.sum_p, 0)) / greatest(rest, 1);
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
        cell.repeats * (greatest(known, 0) + rest * (share ^ 2 + of_a_score)) + of_sampling
            + (rest * spread) ^ 2 * error.label_chance
    )::cell_count;
end $$;
