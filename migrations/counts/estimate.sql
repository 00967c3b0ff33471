-- needs: counts/labels
-- From a cell's sums to its count. docs/counting.md explains the method.
--
-- The cell's share of positives is its mean p, moved by an error in log-odds. The error has a normal prior, which the
-- cell's scores centre and its labels then update.

create function log_odds(share float8) returns float8 language sql immutable parallel safe
return ln((share + 1e-9) / (1 - share + 1e-9));

create function share_at(log_odds float8) returns float8 language sql immutable parallel safe
return 1 / (1 + exp(-log_odds));

-- The share of the truth's variance that calibrated probabilities explain: 0 when useless, 1 when perfect.
create function explained(mean_p float8, mean_square float8) returns float8 language sql immutable parallel safe
return least(greatest((mean_square - mean_p ^ 2) / (mean_p * (1 - mean_p) + 1e-9), 0.001), 0.999);

-- What a cell's scores say about the error of its mean p.
create type wave as (
    error float8,  -- if all of their difference from the usual ones comes from more or fewer positives
    gain float8,  -- how much further the share then moves than mean p does
    belief float8  -- how much of that to believe, from 0 to 1
);

-- More positives raise mean p by only the explained share of the rise, since the map still expects the usual rate. But
-- other kinds of negatives raise it too. Positives also raise the mean of p squared, so the smaller reading counts.
create function read_wave(cell cell_scores, usual usual_scores) returns wave
language plpgsql immutable set search_path = backscore, pg_temp as $$
declare
    other_causes constant float8 := 1 / 3.0;  -- their spread in the log-odds of mean p, where that of a wave is 1
    strength constant float8 := explained(usual.mean_p, usual.mean_square);
    spread constant float8 := usual.mean_p * (1 - usual.mean_p) + 1e-9;
    square_slope constant float8 := (usual.mean_cube - usual.mean_p * usual.mean_square) / (strength * spread);
    by_mean constant float8 := log_odds(cell.mean_p) - log_odds(usual.mean_p);
    by_square float8;
    chance float8;
begin
    if usual.cases is null or cell.mean_p is null or square_slope <= 0 then
        return (0, 0, 0)::wave;
    end if;
    by_square := log_odds(least(greatest(usual.mean_p + (cell.mean_square - usual.mean_square) / square_slope, 0), 1))
                 - log_odds(usual.mean_p);
    chance := strength / spread * (cell.repeats / (cell.cases - cell.unreached) + cell.sampling + 1.0 / usual.cases);
    return (
        least(greatest(by_square, least(by_mean, 0)), greatest(by_mean, 0)) * (1 / strength - 1),
        1 / strength - 1,
        strength ^ 2 / (strength ^ 2 + other_causes ^ 2 + chance)
    )::wave;
end $$;

create type cell_count as (
    estimate float8,
    low float8,
    high float8,
    chance float8  -- the variance of `estimate` among periods in which nothing has changed
);

-- `level_sd` is the standard error of the map's own level, or null if nothing is known of that. `belief` overrides the
-- wave's.
create function count_cell(cell cell_scores, labels cell_labels, wave wave, level_sd float8, belief float8)
returns cell_count language plpgsql immutable set search_path = backscore, pg_temp as $$
declare
    cell_sd constant float8 := 0.35;  -- how far, in log-odds, a cell's tickets differ from others with their scores
    no_level_sd constant float8 := 3;
    z constant float8 := 1.96;
    -- Raw probabilities that no labels vouch for are taken to explain nothing.
    unexplained constant float8 := case when level_sd is null then 1 else 1 - explained(cell.mean_p, cell.mean_square) end;
    reached constant float8 := cell.cases - cell.unreached;
    known constant float8 := coalesce(labels.weighed_positives, 0);
    rest constant float8 := reached - coalesce(labels.weighed, 0);
    rest_p constant float8 := least(greatest((reached * cell.mean_p - coalesce(labels.sum_p, 0)) / greatest(rest, 1), 0), 1);
    -- As far as the cell is what the map was fitted on, it cannot differ from that, and its labels are no news.
    new_to_map constant float8 := 1 - coalesce(least(labels.share_of_fit * least(labels.in_fit / reached, 1), 1), 0);
    -- Labels from one corner of the cell speak only for that corner.
    covered constant float8 := least(coalesce(labels.stand_for, 0) / reached, 1);
    prior constant float8 := least(greatest(belief * wave.error, -10), 10);
    prior_variance constant float8 := coalesce(level_sd, no_level_sd) ^ 2 + (cell_sd * unexplained * new_to_map) ^ 2
                                      + wave.belief * (1 - wave.belief) * wave.error ^ 2 / 2 + 1e-9;
    trials float8;
    information float8 := 0;
    error float8 := prior;
    share float8;
    spread float8;
    from_labels float8;
    sampling float8;
    width float8;
    margin float8;
begin
    if labels.weighed is not null then
        trials := new_to_map * case when level_sd is null then labels.effective_labels
                                    else labels.expected * (1 - labels.expected) / (labels.variance + 1e-12) end;
        for step in 1..10 loop  -- Newton's method, for the most likely error
            share := share_at(log_odds(labels.expected) + error);
            information := trials * share * (1 - share);
            error := error + least(greatest(
                (trials * (labels.observed - share) - (error - prior) / prior_variance)
                / (information + 1 / prior_variance), -1), 1);
        end loop;
    end if;
    from_labels := covered * information / (information + 1 / prior_variance);
    share := share_at(log_odds(rest_p) + prior + covered * (error - prior));
    spread := share * (1 - share);
    -- The variance of the share that one case's score brings, through mean p and through the wave read from that.
    sampling := (1 - unexplained) * spread ^ 2 / (cell.mean_p * (1 - cell.mean_p) + 1e-9)
                * ((1 + belief * wave.gain) * (1 - from_labels)) ^ 2;

    -- Wilson's interval, for the variance of the error, of chance, and of reading only a sample.
    width := z ^ 2 * (spread * prior_variance * (1 - covered * from_labels) + unexplained * cell.repeats / greatest(rest, 1)
                      + sampling * cell.sampling * (reached / greatest(rest, 1)) ^ 2 / (spread + 1e-12));
    margin := sqrt(width * spread + width ^ 2 / 4);
    return (
        known + rest * share,
        case when level_sd is not null or covered > 0.5 then known + rest * (share + width / 2 - margin) / (1 + width) end,
        case when level_sd is not null or covered > 0.5 then known + rest * (share + width / 2 + margin) / (1 + width) end,
        cell.repeats * (greatest(known, 0) + rest * (share ^ 2 + sampling)) + reached ^ 2 * sampling * cell.sampling
            + (rest * spread * from_labels) ^ 2 / (information + 1e-9)
    )::cell_count;
end $$;
