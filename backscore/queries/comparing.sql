-- The answers that `compare` sets side by side.

-- name: known_answers
-- Workers keep `concurrency` requests in line, so each waits that many times as long as the server works on it.
select position - 1 as position, a.score, a.choice, a.probabilities, a.tokens,
       a.latency_ms / 1000 / case
           when exists (select from backscore.compared_answer c where (c.case_key, c.answer_id) = (key, a.id)) then 1
           else (select greatest(count(*), 1) from backscore.slot where server_key = a.server_key and not retired)
       end as seconds
from unnest(%(keys)s::bigint[], %(texts)s::text[]) with ordinality wanted (key, text, position)
cross join lateral (
    select * from backscore.answer
    where digest = backscore.answer_digest(%(model)s, %(asked)s, wanted.text) and not void offset 0
) a;

-- name: store_answers
-- The model was confirmed after these answers, so they count as verified unless the server has others that are not.
with given as (
    select g.*, backscore.answer_digest(%(model)s, %(asked)s, g.text) as digest
    from jsonb_to_recordset(%(answers)s) g (
        case_key bigint, revision integer, text text, score smallint, choice smallint, probabilities smallint[],
        profile text, tokens integer, latency_ms real
    )
    join backscore.revision r on (r.case_key, r.number) = (g.case_key, g.revision)
), stored as (
    insert into backscore.answer (digest, server_key, tokens, latency_ms, score, choice, profile, probabilities)
    select digest, %(server)s, tokens, latency_ms, score, choice, profile, probabilities from given
    where not exists (select from backscore.claim k where k.digest = given.digest)
    on conflict do nothing
    returning id, digest
), tied as (
    insert into backscore.compared_answer (case_key, answer_id, revision)
    select case_key, id, revision from stored join given using (digest)
)
update backscore.server
set last_answer = newest, verified_answer = case when verified_answer = last_answer then newest else verified_answer end
from (select max(id) from stored) answers (newest)
where key = %(server)s and newest is not null;

-- name: case_ids
select case_id from unnest(%(keys)s::bigint[]) with ordinality wanted (key, position)
left join backscore.ticket using (key) order by position;
