alter table installation
    add version text,  -- of the Backscore that last upgraded it
    add routine_names text[];  -- the views, functions and types that it created, which the next upgrade drops

-- Composite types are now created with the functions that take them.
drop type if exists incoming_case, incoming_label;

-- Most urgent first: cases that were just created, labelled ones, a random sample, and all the rest.
create type lane as enum ('new', 'labelled', 'sample', 'backlog');
alter table queue alter lane type lane using ('{new, labelled, backlog}'::lane[])[lane + 1];
alter table claim alter lane type lane using ('{new, labelled, backlog}'::lane[])[lane + 1];

alter table tally rename to running_count;
alter table source_state rename basis to reading;
alter table question rename labelled_taken to refit_wanted;

alter table contract drop constraint contract_type_check;

-- The day of created_at in the settings' time zone. Changing the column's type rewrites the table once, where an
-- update would leave a dead copy of every row.
alter table ticket add day date;
do $$
begin
    execute format(
        'alter table ticket alter day type date using (created_at at time zone %L)::date, alter day set not null',
        (select timezone from installation)
    );
end $$;
create index on ticket (day);

-- The straight stretches of each map that was ever used, from which earlier probabilities are worked out.
create table map_segment (
    map_key integer references map,
    first_score integer,
    x double precision not null,
    y double precision not null,
    slope double precision not null,
    primary key (map_key, first_score)
);

-- Only the maps in use keep their 10,001 points.
delete from map_point where place / 100000 not in (select map_key from contract where map_key is not null);
