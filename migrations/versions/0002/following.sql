alter table source_state
    add created_at timestamptz not null default now(),
    add skipped_rows integer not null default 0,
    add erasures_agreed integer not null default 0,  -- how many cases a person has let the next pass erase
    add erasures_held integer not null default 0;

alter table source_mark add bad_time_case bigint;  -- the row's case, if its time cannot be read
create index on source_mark (bad_time_case) where bad_time_case is not null;

delete from source_change;
alter table source_change add has_bad_time boolean not null;

-- Stored cases whose rows match `deleted_when`, until they are erased.
create table source_deletion (
    case_key bigint primary key,
    approved boolean not null default false
);

-- How much following has erased without asking, over the last day.
create table source_erasure (
    id integer primary key generated always as identity,
    erased_at timestamptz not null default now(),
    cases integer not null,
    labelled integer not null
);

-- Rows whose cases were erased are read once more, which gives them their tombstones.
delete from source_mark m
where not exists (select from ticket where hashtextextended(case_id, 0) = m.id_hash);
update source_state set sweep_wanted_at = now();
