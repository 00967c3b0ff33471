-- The large tables have no foreign keys: a check per row would cost more than the row, and would make scoring wait
-- for rows that an app's transaction has locked. The functions that write them keep them consistent.

-- Set-up --------------------------------------------------------------------------------------------------------------

create table model (
    key integer primary key generated always as identity,
    name text not null,
    declared jsonb not null,
    observed jsonb  -- null until first contact, fixed from then on
);

create table installation (
    only_row boolean primary key default true check (only_row),
    id uuid not null default gen_random_uuid(),  -- keeps apart installations that share a Redis, and salts tombstones
    routines_sha256 text,
    settings json,  -- not jsonb, which would reorder a question's options
    model_key integer references model,
    blank_fields jsonb not null default '{}',
    since timestamptz not null default '-infinity',
    timezone text not null default 'UTC',
    paused text check (paused in ('all', 'backlog'))
);
insert into installation default values;

create table question (
    key integer primary key generated always as identity,
    name text not null unique,
    active boolean not null default true,
    contract_key integer,
    serving_key integer,  -- differs from contract_key while a new contract waits for its first refit
    spellings jsonb not null,
    paused_reason text,
    retry_at timestamptz not null default '-infinity',
    labelled_taken boolean not null default false,
    refit_every interval not null,
    refit_wanted_at timestamptz not null default now(),
    refit_checked_at timestamptz not null default '-infinity',
    refit_waits_for text
);

create table contract (
    key integer primary key generated always as identity,
    id text,  -- a hash that includes the model's identity, so null until first contact
    question_key integer not null references question,
    model_key integer not null references model,
    terms_sha256 text not null,
    type text not null check (type in ('noul', 'choice')),
    asked text not null,  -- the question's JSON, byte for byte as sent
    options text[],
    fields text[] not null,
    max_chars integer,
    preprocessing text not null,
    label_rule text not null,
    created_at timestamptz not null default now(),
    -- The columns above are the contract and never change. Those below say how it is used.
    label_set integer not null,
    leaking_fields text[] not null default '{}',
    map_key integer,
    map_pinned boolean not null default false,
    unique (question_key, model_key, terms_sha256)
);
create sequence label_set_number;

alter table question add foreign key (contract_key) references contract,
                     add foreign key (serving_key) references contract;

create table server (
    key integer primary key generated always as identity,
    url text not null unique,
    listed boolean not null default true,
    state text not null default 'unchecked' check (state in ('unchecked', 'up', 'down', 'paused')),
    reason text,
    troubled_at timestamptz not null default '-infinity',
    retry_at timestamptz not null default '-infinity',
    check_wanted_at timestamptz not null default '-infinity',
    checked_at timestamptz not null default '-infinity',  -- when its last good identity check began
    last_answer bigint not null default 0,
    verified_answer bigint not null default 0,  -- its answers up to this id were followed by a good check
    answered_at timestamptz,
    seconds_per_answer double precision
);

create table slot (
    server_key integer references server,
    number integer,
    retired boolean not null default false,
    lease uuid,
    checking boolean not null default false,  -- its holder is doing the server's identity check
    expires_at timestamptz not null default '-infinity',
    wanted_until timestamptz not null default '-infinity',  -- a command is waiting to borrow it
    primary key (server_key, number)
);

create table process (
    name text primary key,
    role text not null,
    seen_at timestamptz not null
);

-- Cases and labels ----------------------------------------------------------------------------------------------------

create table ticket (
    key bigint primary key,
    created_at timestamptz not null,
    revision integer not null default 1,
    first_revision integer not null default 1,
    timed boolean not null,  -- false when the time is only that of its import
    case_id text collate "C" not null unique,
    attributes jsonb not null
);
create sequence ticket_key cache 20 owned by ticket.key;
create index on ticket (created_at);

create table revision (
    case_key bigint,
    number integer,
    fields jsonb not null,
    primary key (case_key, number)
);

create table tombstone (
    id_sha256 bytea primary key
);

create table label_event (
    id bigint primary key generated always as identity,
    case_key bigint not null,
    labeled_at timestamptz,
    recorded_at timestamptz not null default now(),
    ranked_at timestamptz not null default now(),  -- the event with the latest counts
    retracted_at timestamptz,
    label_set integer not null,
    import_number integer,
    cleared boolean not null default false,  -- retracted only because its cell in a followed table is blank
    exported boolean not null default false,  -- it came with its ticket, from a file or table
    source text not null,
    value text
);
create index on label_event (case_key, label_set);
create sequence import_number;

create type incoming_case as (case_id text, fields jsonb, created_at timestamptz, attributes jsonb);
create type incoming_label as (case_id text, value text, labeled_at timestamptz);

-- Scoring -------------------------------------------------------------------------------------------------------------

-- A row says only "look at this case for this question", so a repeated row is harmless and writers never wait.
create table queue (
    case_key bigint not null,
    created_at timestamptz not null,
    queued_at timestamptz not null default now(),
    question_key integer not null,
    lane smallint not null,  -- 0 new, 1 labelled, 2 backlog
    attempts smallint not null default 0,
    outages smallint not null default 0,
    edited boolean not null default false
);
create index on queue (question_key, lane, created_at, case_key);
create index on queue (question_key) where edited;

-- Work in flight, or resting before another attempt (no lease). Rows with one digest share one call.
create table claim (
    digest uuid not null,
    lease uuid,
    retry_at timestamptz,
    case_key bigint not null,
    created_at timestamptz not null,
    queued_at timestamptz not null,
    question_key integer not null,
    contract_key integer not null,
    revision integer not null,
    text_bytes integer not null,
    lane smallint not null,
    attempts smallint not null,
    outages smallint not null
);
create index on claim (digest);

create table answer (
    id bigint primary key generated always as identity,
    digest uuid not null,  -- of the model, the question as sent and the prepared text
    answered_at timestamptz not null default now(),
    server_key integer not null,
    tokens integer,
    latency_ms real not null,
    score smallint not null check (score between 0 and 10000),  -- in ten-thousandths
    choice smallint,  -- position in the contract's options
    void boolean not null default false,  -- the model changed before a check could vouch for it
    profile text not null,
    probabilities smallint[]
);
create unique index on answer (digest) where not void;

-- shown_until is infinity for the row in the view, a time for history, and null for a row that was never shown.
create table score (
    case_key bigint not null,
    answer_id bigint not null,
    scored_at timestamptz not null,
    shown_until timestamptz,
    question_key integer not null,
    contract_key integer not null,
    revision integer not null,
    score smallint not null,
    choice smallint,
    void boolean not null default false
);
create unique index on score (case_key, question_key, shown_until);
create index on score (answer_id);

create table failure (
    case_key bigint,
    contract_key integer,
    revision integer,
    attempts smallint not null,
    failed_at timestamptz not null default now(),
    reason text not null,
    primary key (case_key, contract_key, revision)
);

-- Changes to the number of cases (contract_key 0) and of shown scores. Writers append; the tick adds the rows up.
create table tally (
    contract_key integer not null,
    change bigint not null
);

-- Without a primary key, a database that publishes all its tables would refuse deletes.
alter table queue replica identity full;
alter table claim replica identity full;
alter table score replica identity full;
alter table tally replica identity full;

-- These stay small while all of their rows pass through, so the default of a fifth of the table suits them badly.
alter table queue set (autovacuum_vacuum_scale_factor = 0.02);
alter table claim set (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);

-- Refitting -----------------------------------------------------------------------------------------------------------

-- Keyed by the hash of the case's id, so that the mark still holds if a case is dropped and comes back.
create table opened (
    question_key integer,
    id_hash bigint,
    opened_at timestamptz not null default now(),
    primary key (question_key, id_hash)
);

-- The labels that a contract's last completed attempt saw, to tell which are new or corrected since.
create table seen_label (
    case_key bigint,
    contract_key integer,
    revision integer not null,
    truth smallint not null,
    primary key (case_key, contract_key)
);

create table signature (
    case_key bigint,
    recipe_key integer,  -- the question's first contract that prepares text this way
    revision integer not null,
    memo bytea not null,
    primary key (case_key, recipe_key)
);

create table map (
    key integer primary key generated always as identity,
    map_id text not null unique,
    question_key integer not null references question,
    contract_key integer not null references contract,
    version integer not null,
    cutoff timestamptz,
    created_at timestamptz not null default clock_timestamp(),
    document json not null,  -- what `maps export` prints
    out_of_fold jsonb,  -- reliability and thresholds, for the views; null for an imported map
    counts json,  -- labels by raw score and by out-of-fold probability, to choose a threshold from
    unique (question_key, version)
);
alter table contract add foreign key (map_key) references map;

-- A map's value for each of the 10,001 scores. One key rather than two, or a plan made before statistics exist reads
-- a whole map for each case.
create table map_point (
    place bigint,  -- map.key * 100000 + score
    p double precision not null,
    primary key (place) include (p)
);

create table map_use (
    contract_key integer references contract,
    since timestamptz,
    map_key integer references map,
    primary key (contract_key, since)
);

create table refit (
    id integer primary key generated always as identity,
    contract_key integer not null references contract,
    basis text not null,  -- the settings and label set under which it ran
    started_at timestamptz not null default now(),
    finished_at timestamptz,
    outcome text not null default 'running'
        check (outcome in ('running', 'promoted', 'not promoted', 'held', 'no map', 'interrupted', 'error')),
    reason text,
    cutoff timestamptz,
    labelled integer,
    duplicates_dropped integer,
    disagreeing_groups integer,
    map_key integer references map
);
create index on refit (contract_key, id);

create table release (
    map_key integer primary key references map,
    released_at timestamptz not null default now(),
    result jsonb not null
);

-- Following a table ---------------------------------------------------------------------------------------------------

create table source_state (
    only_row boolean primary key default true check (only_row),
    basis text not null,  -- the settings that decide what is read
    activity text,
    swept_activity text,
    watermark text,
    glanced_at timestamptz not null default 'epoch',
    glance_seconds double precision not null default 0,
    sweep_wanted_at timestamptz not null default now(),
    swept_at timestamptz not null default 'epoch',
    sweep_seconds double precision not null default 0,
    followed_at timestamptz,
    problem text,
    skipped text
);

create table source_mark (
    id_hash bigint primary key,
    row_hash bigint not null,
    odd_case bigint  -- the row's case, if one of its labels is no known spelling
);
create index on source_mark (odd_case) where odd_case is not null;

-- Rows copied out of the source and not yet stored. Losing them loses nothing: they have no mark yet.
create unlogged table source_change (
    position bigint primary key generated always as identity,
    row_hash bigint not null,
    created_at timestamptz,
    deleted boolean not null,
    case_id text not null,
    fields jsonb not null,
    attributes jsonb not null,
    labels jsonb not null
);
