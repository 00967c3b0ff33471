-- What gives a score its meaning.

create view model_part as
select m.key as model_key, part,
       coalesce(m.observed ->> part, declared.value, 'unknown') as value,
       case when m.observed ->> part is not null then 'observed'
            when declared.value is not null then 'declared'
            else 'unknown' end as source
from model m
cross join unnest(array['profile', 'listing', 'gguf_repo', 'gguf_revision', 'gguf_file', 'ardana_source_sha']) part
-- A stand-in's scores never carry the identity of real weights, whatever was declared.
cross join lateral (
    select case when (m.observed -> 'synthetic')::boolean is not true then m.declared ->> part end
) declared (value);

create or replace view contracts as
select c.id as contract_id, q.name as question, q.active and c.key = q.contract_key as present,
       q.active and c.key = q.serving_key as serving, c.type, c.asked::json ->> 'instructions' as instructions,
       c.options, c.asked::json as question_as_sent, c.fields, c.max_chars, c.preprocessing, c.label_rule,
       m.name as model, parts.known ->> 'profile' as profile, parts.known ->> 'listing' as listing,
       parts.known ->> 'gguf_repo' as gguf_repo, parts.known ->> 'gguf_revision' as gguf_revision,
       parts.known ->> 'gguf_file' as gguf_file, parts.known ->> 'ardana_source_sha' as ardana_source_sha,
       parts.sources, m.observed -> 'temperatures' as temperatures, m.observed -> 'canaries' as canaries,
       (m.observed -> 'synthetic')::boolean as synthetic, c.created_at
from contract c
join question q on q.key = c.question_key
join model m on m.key = c.model_key
join (
    select model_key, jsonb_object_agg(part, value) as known, jsonb_object_agg(part, source) as sources
    from model_part group by model_key
) parts using (model_key);

select describe('contracts', 'Every contract that a question has had. A part that is not known says "unknown".', '{
    "contract_id": "The hash of the contract. Null until a server has answered and the model is pinned.",
    "question": "The question''s name.",
    "present": "Whether the settings name this contract now.",
    "serving": "Whether the view prefers its scores. The old contract serves until the new one''s first refit.",
    "type": "noul, choice or score.",
    "instructions": "The question''s wording.",
    "options": "A choice question''s options or a score question''s levels, in order.",
    "question_as_sent": "The question exactly as Ardana gets it.",
    "fields": "The fields that are sent, in order.",
    "max_chars": "Where the text is cut. Null for nowhere.",
    "preprocessing": "How the fields become one text.",
    "label_rule": "What a label means.",
    "model": "The model that is requested.",
    "profile": "The profile that answered. It does not identify the weights.",
    "listing": "How the server''s list of models describes it.",
    "gguf_repo": "The repository of the weights.",
    "gguf_revision": "The revision of the weights.",
    "gguf_file": "The file of the weights.",
    "ardana_source_sha": "Ardana''s source commit.",
    "sources": "For each part of the model''s identity: observed, declared or unknown.",
    "temperatures": "The temperatures that the server showed.",
    "canaries": "The model''s scores for a few fixed texts.",
    "synthetic": "Whether a stand-in gave the scores.",
    "created_at": "When the contract was first applied."
}');

create or replace view provenance as
select t.case_id, k.question, s.score / 10000::float8 as p_raw, k.contract_id, k.model, a.profile, k.gguf_repo,
       k.gguf_revision, k.gguf_file, k.ardana_source_sha, k.sources, k.question_as_sent, k.label_rule, k.fields,
       k.preprocessing, k.synthetic, server.url as server, a.answered_at, a.tokens, a.latency_ms, s.revision,
       a.id <= server.verified_answer as verified
from score s
join ticket t on t.key = s.case_key
join question q on q.key = s.question_key
join answer a on a.id = s.answer_id
join server on server.key = a.server_key
join contract c on c.key = s.contract_key
join contracts k on k.contract_id = c.id
where s.shown_until = 'infinity' and q.active;

select describe('provenance', 'Where each score in the view `scores` came from.', '{
    "case_id": "The ticket''s id.",
    "question": "The question''s name.",
    "p_raw": "The score as Ardana rounded it.",
    "contract_id": "The contract under which it was given.",
    "model": "The model that was requested.",
    "profile": "The profile that answered.",
    "gguf_repo": "The repository of the weights, or unknown.",
    "gguf_revision": "The revision of the weights, or unknown.",
    "gguf_file": "The file of the weights, or unknown.",
    "ardana_source_sha": "Ardana''s source commit, or unknown.",
    "sources": "For each part of the model''s identity: observed, declared or unknown.",
    "question_as_sent": "The question exactly as Ardana got it.",
    "label_rule": "What a label means.",
    "fields": "The fields that were sent, in order.",
    "preprocessing": "How the fields became one text.",
    "synthetic": "Whether a stand-in gave the score.",
    "server": "The server that answered.",
    "answered_at": "When the answer was stored. Cases with equal texts share one answer.",
    "tokens": "The input tokens that the server counted.",
    "latency_ms": "How long the request took, waiting included.",
    "revision": "The revision of the case that was scored, from 1.",
    "verified": "Whether an identity check has passed since. Only verified answers are fitted on."
}');
