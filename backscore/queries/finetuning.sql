-- The cases that were exported for fine-tuning, and the models that may have been trained on them.

-- name: remember
insert into backscore.finetuning_case (id_hash, ticket_key)
select * from unnest(%(hashes)s::bigint[], %(keys)s::bigint[])
on conflict (id_hash) do update set ticket_key = excluded.ticket_key;

-- name: seen_by
-- The key and revision are null for a case that is gone.
select f.id_hash, t.key, t.first_revision
from backscore.model m
join backscore.finetuning_case f on f.exported_at < m.first_seen_at
left join backscore.ticket t on t.key = f.ticket_key
where m.key = %(model)s and not exists (select from backscore.untuned_model u where u.model_key = m.key);

-- name: declare_untuned
with declared as (insert into backscore.untuned_model values (%(model)s) on conflict do nothing)
select backscore.want_refit();

-- name: refit_is_due
-- Exported cases have come to count for this contract's model since its last refit.
select exists (
    select from backscore.contract c join backscore.untuned_model u using (model_key)
    where c.key = %(contract)s and exists (select from backscore.finetuning_case) and u.declared_at > (
        select max(started_at) from backscore.completed_refit where contract_key = c.key
    )
);
