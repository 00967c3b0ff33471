-- Finding a question's contracts.

-- name: find
select c.*, q.name from backscore.contract c join backscore.question q on q.key = c.question_key
where c.key = %(key)s;

-- name: present
select name, contract_key from backscore.question where active order by key;

-- name: described
select * from backscore.contracts where contract_id = %(id)s;

-- name: count_cases
select coalesce(sum(change), 0) from backscore.running_count where contract_key = 0;

-- name: progress
select * from backscore.progress where question = %(name)s;
