-- The cases that `try` asks about.

-- name: random_cases
select case_id, fields from (select * from backscore.ticket order by random() limit %(count)s) t
join backscore.revision r on (r.case_key, r.number) = (t.key, t.revision);

-- name: labelled_cases
select case_id, fields, truth from unnest(%(keys)s::bigint[], %(truths)s::text[]) drawn (key, truth)
join backscore.ticket t using (key)
join backscore.revision r on (r.case_key, r.number) = (t.key, t.first_revision);

-- name: stored_answers
select t.case_id, s.score, s.choice from backscore.ticket t
join backscore.score s on (s.case_key, s.revision) = (t.key, t.first_revision)
where t.case_id = any (%(ids)s) and s.contract_key = %(contract)s and not s.void;

-- name: prepared_texts
select prepared.text from jsonb_array_elements(%(cases)s) with ordinality given (fields, position),
     backscore.prepared_text(fields, %(names)s::text[], %(max_chars)s::integer) prepared
order by position;
