-- Near-duplicate groups of stored cases.

-- name: text_variants
select min(key) from backscore.contract where question_key = %(question)s
group by fields, max_chars, preprocessing order by bool_or(key = %(contract)s) desc;
