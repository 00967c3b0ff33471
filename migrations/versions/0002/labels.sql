-- Labels and refits ---------------------------------------------------------------------------------------------------

alter table label_event
    add labeled_by text,
    add as_of timestamptz,  -- when the exported ticket that it came with was last updated
    add answers_draw boolean not null default false,  -- it came on a sheet of drawn cases, or from the labelling page
    add settles boolean not null default false;  -- it ends the disagreement among the labels before it

-- A time in the future used to outrank every later correction.
update label_event set ranked_at = recorded_at where ranked_at > recorded_at + interval '1 minute';

-- One round of cases that Backscore picked for labelling, from those without a label in its frame.
create table draw (
    key integer primary key generated always as identity,
    question_key integer not null references question,
    label_set integer not null,
    purpose text not null check (purpose in ('sheet', 'page')),
    drawn_at timestamptz not null default now(),
    since date,
    until date,  -- inclusive
    segment jsonb not null,  -- attributes and their values
    last_case_key bigint not null,  -- later cases were not there to be drawn
    candidates bigint not null,
    worth double precision not null default 1  -- of each of its labels, in evenly drawn ones
);

create table drawn_case (
    case_key bigint,
    draw_key integer references draw,
    position integer not null,  -- a random order, so that a part of a draw is a draw too
    chance double precision not null check (chance > 0 and chance <= 1),
    primary key (case_key, draw_key)
);
create index on drawn_case (draw_key);

alter table seen_label
    add weight real,  -- the tickets that it stood for; null if it stood for no others
    add biased boolean not null default false;

alter table refit rename basis to fit_settings;
alter table refit
    add biases jsonb,  -- what was wrong with the found labels; null if they were not checked
    add awaits_sample boolean not null default false,  -- they can be checked once the random sample is scored
    drop constraint refit_outcome_check,
    add check (outcome in ('running', 'promoted', 'not promoted', 'unchanged', 'held', 'no map', 'interrupted', 'error'));

alter table question
    add refit_awaits_sample boolean not null default false,
    add drifted_at timestamptz;  -- labels have shown that tickets from this time on need a map of their own

-- The last check of whether a contract's map can still be trusted.
create table map_check (
    map_key integer primary key references map,
    checked_at timestamptz not null,
    state text not null check (state in ('trusted', 'unlike', 'contradicted')),
    reason text
);
