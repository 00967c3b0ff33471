-- needs: counts/labels
-- How far a cell's mean p is off. docs/counting.md explains the method.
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
    belief float8,  -- how much of that to believe, from 0 to 1
    variance float8  -- from not knowing how much is true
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
    wave wave;
begin
    if usual.cases is null or cell.mean_p is null or square_slope <= 0 then
        return (0, 0, 0, 0)::wave;
    end if;
    by_square := log_odds(least(greatest(usual.mean_p + (cell.mean_square - usual.mean_square) / square_slope, 0), 1))
                 - log_odds(usual.mean_p);
    chance := strength / spread * (cell.repeats / (cell.cases - cell.unreached) + cell.sampling + 1.0 / usual.cases);
    wave.gain := 1 / strength - 1;
    wave.error := wave.gain * least(greatest(by_square, least(by_mean, 0)), greatest(by_mean, 0));
    wave.belief := strength ^ 2 / (strength ^ 2 + other_causes ^ 2 + chance);
    wave.variance := greatest(
        wave.belief * (1 - wave.belief) * wave.error ^ 2 / 2,
        -- Weak scores are hardly believed, but the interval must still reach a wave of ordinary size that they show.
        ((1 - wave.belief) * least(abs(wave.error) * strength ^ 2 / (strength ^ 2 + chance), 1) / 2) ^ 2
    );
    return wave;
end $$;

-- What is believed of the error of a cell's mean p, in log-odds.
create type p_error as (
    mean float8,
    variance float8,
    from_labels float8,  -- how far `mean` follows the labels, from 0 to 1
    label_chance float8,  -- the variance that chance among the labels gives `mean`
    log_evidence float8  -- how well the prior foresaw the labels
);

-- A normal prior, updated by the labels' weighted share of positives, taken as that of so many trials.
create function after_labels(prior float8, prior_variance float8, labels cell_labels, trials float8) returns p_error
language plpgsql immutable set search_path = backscore, pg_temp as $$
declare
    mean float8 := prior;
    share float8;
    information float8;
    variance float8;
    step float8;
begin
    for attempt in 1..30 loop  -- Newton's method
        share := share_at(log_odds(labels.expected) + mean);
        information := trials * share * (1 - share);
        variance := 1 / (information + 1 / prior_variance);
        step := variance * (trials * (labels.observed - share) - (mean - prior) / prior_variance);
        exit when abs(step) < 1e-6;
        mean := mean + least(greatest(step, -1), 1);
    end loop;
    return (
        mean, variance, information * variance, information * variance ^ 2,
        trials * (labels.observed * log_odds(share) + ln(1 - share + 1e-9))
            + (ln(variance / prior_variance) - (mean - prior) ^ 2 / prior_variance) / 2
    )::p_error;
end $$;

-- Now and then the map is simply wrong about a cell, as for tickets of a new kind. So the labels also weigh a wide
-- prior against the usual one. Under that, the scores explain nothing, and the labels count as plain ones.
create function after_labels_in_doubt(prior float8, prior_variance float8, labels cell_labels, news float8)
returns p_error language plpgsql immutable set search_path = backscore, pg_temp as $$
declare
    wrong_chance constant float8 := 0.05;
    wide_variance constant float8 := prior_variance + 2 ^ 2;
    trials constant float8 := news * labels.expected * (1 - labels.expected) / (labels.variance + 1e-12);
    usual constant p_error := after_labels(prior, prior_variance, labels, trials);
    wrong constant p_error := after_labels(prior, wide_variance, labels, least(trials, labels.effective_labels));
    surprise constant float8 := (after_labels(prior, wide_variance, labels, trials)).log_evidence - usual.log_evidence;
    doubt constant float8 := share_at(log_odds(news * wrong_chance) + least(surprise, 50));
begin
    return (
        (1 - doubt) * usual.mean + doubt * wrong.mean,
        (1 - doubt) * usual.variance + doubt * wrong.variance + doubt * (1 - doubt) * (usual.mean - wrong.mean) ^ 2,
        (1 - doubt) * usual.from_labels + doubt * wrong.from_labels,
        (1 - doubt) * usual.label_chance + doubt * wrong.label_chance,
        null
    )::p_error;
end $$;

-- `level_sd` is the standard error of the map's own level, or null if nothing is known of that. `belief` takes the
-- place of the wave's.
create function cell_error(cell cell_scores, labels cell_labels, wave wave, level_sd float8, belief float8)
returns p_error language plpgsql immutable set search_path = backscore, pg_temp as $$
declare
    cell_sd constant float8 := 0.35;  -- how far, in log-odds, a cell's tickets differ from others with their scores
    no_level_sd constant float8 := 3;
    reached constant float8 := cell.cases - cell.unreached;
    -- As far as the cell is what the map was fitted on, it cannot differ from that, and its labels are no news.
    news constant float8 := greatest(1 - coalesce(labels.share_of_fit * least(labels.in_fit / reached, 1), 0), 0);
    -- Labels from one corner of the cell speak only for that corner.
    covered constant float8 := least(coalesce(labels.stand_for, 0) / reached, 1);
    prior constant float8 := least(greatest(belief * wave.error, -10), 10);
    prior_variance constant float8 := coalesce(level_sd, no_level_sd) ^ 2
        + (cell_sd * (1 - explained(cell.mean_p, cell.mean_square)) * news) ^ 2 + wave.variance + 1e-9;
    updated p_error;
begin
    if labels.weighed is null or (level_sd is null and covered < 0.5) then
        return (prior, case when level_sd is not null then prior_variance end, 0, 0, null)::p_error;
    end if;
    if level_sd is null then
        return after_labels(prior, prior_variance, labels, labels.effective_labels);
    end if;
    updated := after_labels_in_doubt(prior, prior_variance, labels, news);
    return (
        prior + covered * (updated.mean - prior), prior_variance + covered ^ 2 * (updated.variance - prior_variance),
        covered * updated.from_labels, covered ^ 2 * updated.label_chance, null
    )::p_error;
end $$;
