-- What the demo shows.

-- name: last_refit
select * from backscore.refits order by refit_id desc limit 1;

-- name: newest_scores
select case_id, question, status, p_raw, p_recalibrated, map_id from backscore.scores order by created_at desc limit 6;
