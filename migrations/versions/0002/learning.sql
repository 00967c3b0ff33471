-- Learning from text --------------------------------------------------------------------------------------------------

-- A text classifier with its blend. Learners of one series share their stored values: when a learner must go,
-- as after an erasure, a successor that is no better joins its series, and no case is rewritten.
create table learner (
    key integer primary key generated always as identity,
    learner_id text not null unique,
    contract_key integer not null references contract,
    series_key integer references learner,  -- null for the first of a series
    attributes text[] not null,
    applied_at timestamptz,  -- when each scored case first had a value from its series
    erased_at timestamptz  -- when it lost its weights, because a case that it was trained on was erased
);

create table learner_weights (
    learner_key integer primary key references learner,
    id uuid not null default gen_random_uuid(),  -- what a process remembers them by
    arrays bytea not null  -- a NumPy .npz archive of numbers
);
alter table learner_weights alter arrays set storage external;

-- The cases that a learner was trained on, with the classifier's values from a fit that left each out.
create table learner_case (
    case_key bigint,
    learner_key integer,
    revision integer not null,
    fold smallint not null,
    reading bytea not null,  -- a little-endian float32 for each option
    primary key (case_key, learner_key)
);

-- What a refit found out about learning, and the learner that goes with its map. All figures are out of fold.
create table lesson (
    map_key integer primary key references map,
    contract_key integer not null references contract,
    learner_key integer references learner,
    reason text not null,
    figures jsonb,
    out_of_fold jsonb,  -- these two as in `map`
    counts json
);
create index on lesson (contract_key, map_key);

-- Which learner serves each contract, and which is being applied to take over. Only settle_learning() writes it.
create table learning (
    contract_key integer primary key references contract,
    learner_key integer,
    series_key integer,
    map_key integer,  -- the map that the serving learner came with
    can_apply boolean not null default false,  -- the serving learner has its weights
    next_key integer
);

create table learner_use (
    contract_key integer references contract,
    since timestamptz,
    series_key integer,
    map_key integer,
    primary key (contract_key, since)
);

-- Rows are only added, so an earlier series is there for `maps use` and scores_as_of.
create table learned (
    case_key bigint,
    answer_id bigint,
    learned_at timestamptz not null default clock_timestamp(),
    p double precision not null,
    p_best double precision,
    level double precision,
    series_key integer,
    learner_key integer not null,
    revision integer,
    best smallint,
    distribution real[],  -- null for a yes-or-no question
    primary key (case_key, series_key, revision, answer_id)
);

-- Cases that may lack a learned value. Fresh ones were scored a moment ago. Null stands for all cases.
create table learning_work (
    id bigint primary key generated always as identity,
    contract_key integer not null,
    fresh boolean not null,
    queued_at timestamptz not null default now(),
    case_keys bigint[]
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
create index on learning_work (fresh, id);

-- Comparing and fine-tuning -------------------------------------------------------------------------------------------

-- Answers that `compare` stored have no score yet. This ties each to its case, so that it is erased with it.
create table compared_answer (
    case_key bigint,
    answer_id bigint,
    revision integer not null,
    primary key (case_key, answer_id)
);

-- The cases that were exported for fine-tuning, and their near-duplicates. As in `opened`, the mark outlasts its case.
create table finetuning_case (
    id_hash bigint primary key,
    ticket_key bigint not null,
    exported_at timestamptz not null default clock_timestamp()
);

-- Models that the user says were not trained on those cases.
create table untuned_model (
    model_key integer primary key references model,
    declared_at timestamptz not null default clock_timestamp()
);
