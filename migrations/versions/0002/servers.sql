alter table server
    add void_through bigint not null default 0,  -- its unverified answers up to this id are being taken back
    add seconds_per_byte double precision,  -- its speed at the last good check, from which time-outs follow
    -- Totals since it was first listed. Erasure does not lower them.
    add total_answers bigint not null default 0,
    add total_failures bigint not null default 0,
    add total_tokens bigint not null default 0,
    add total_seconds double precision not null default 0;

update server s
set total_answers = so_far.answers, total_tokens = so_far.tokens, total_seconds = so_far.seconds
from (
    select server_key, count(*), coalesce(sum(tokens), 0), sum(latency_ms::double precision) / 1000
    from answer group by server_key
) so_far (server_key, answers, tokens, seconds)
where so_far.server_key = s.key;

-- Models that are already there get the earliest time, since theirs was not recorded.
alter table model add first_seen_at timestamptz not null default '-infinity';
alter table model alter first_seen_at set default now();

-- Safetensors weights are a folder named after their revision, which was recorded as the file.
update model
set observed = observed || jsonb_build_object('gguf_revision', observed -> 'gguf_file', 'gguf_file', null)
where observed ->> 'gguf_file' ~ '^[0-9a-f]{40}$' and observed ->> 'gguf_revision' is null;

-- The name `decider` could be matched to whichever of its family another caller had just loaded. What was read from
-- that entry describes other weights, and would now pass for a change of model.
update model
set observed = observed - array['listing', 'temperatures', 'gguf_repo', 'gguf_revision', 'gguf_file']
where name = 'decider' and observed ->> 'profile' like 'decider-2b-%'
  and observed ->> 'listing' like 'hf.co/%' and observed ->> 'listing' !~* 'decider-2b.*q4_k_m';
