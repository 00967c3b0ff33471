-- Forgetting cases.

-- name: look_up
select case_id, exists (select from backscore.ticket t where t.case_id = asked.case_id collate "C") as is_stored,
       backscore.is_erased(case_id) as is_erased
from (select distinct backscore.stored_case_id(unnest(%(ids)s::text[]))) asked (case_id)
order by case_id;

-- name: forget
select backscore.erase_cases(%(ids)s, is_by_source => false);

-- name: forget_earlier_revisions
select backscore.forget_earlier_revisions(%(id)s);
