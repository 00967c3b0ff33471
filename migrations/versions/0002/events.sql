-- The feed of events, and what of it the webhook has yet to get.

alter table ticket add column arrived_at timestamptz not null default now();

-- Rows are added only under lock_scoring(), which is held until commit. So they become visible in the order of their
-- ids, and a reader that remembers the last id misses nothing.
create table event (
    id bigint primary key generated always as identity,
    at timestamptz not null default clock_timestamp(),
    case_key bigint,
    question_key integer not null,
    backlog boolean not null,
    kind text not null,
    detail text
);
create index on event (case_key) where case_key is not null;

create table feed (
    only_row boolean primary key default true check (only_row),
    trimmed_through bigint not null default 0
);
insert into feed default values;

create table delivery (
    event_id bigint primary key,
    case_key bigint,
    refusals integer not null default 0,  -- how often the receiver answered this event with an error
    retry_at timestamptz not null default '-infinity'
);
create index on delivery (case_key) where case_key is not null;
alter table delivery set (autovacuum_vacuum_scale_factor = 0.02);

create table receiver (
    only_row boolean primary key default true check (only_row),
    sender uuid,  -- the task whose turn it is, until free_at
    free_at timestamptz not null default '-infinity',
    failures integer not null default 0,  -- in a row
    problem text,
    delivered_at timestamptz
);
insert into receiver default values;
