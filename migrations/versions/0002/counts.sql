-- Counts and decisions ------------------------------------------------------------------------------------------------

-- Copied from the document when a map is written, so that the views need not parse JSON.
alter table map
    add option_slope double precision,  -- this and the offsets are null for a map that is only a curve
    add option_offsets double precision[],
    add level_sd double precision[],  -- for each option, or one for yes; null when the level is not known
    add fitted_since timestamptz;

-- Each question's [act]. Costs are stored as the threshold that they imply.
create table goal (
    question text primary key,
    "precision" numeric,
    threshold double precision,
    from_costs boolean not null,
    check (("precision" is null) <> (threshold is null))
);

-- What a fit's labels prove: for each precision, the least probability at which each option reaches it.
create table proven_threshold (
    map_key integer references map,
    served text check (served in ('raw', 'mapped', 'learned')),  -- the probabilities that it applies to
    "precision" numeric,
    thresholds double precision[] not null,  -- in the options' order, or for no and yes; null where nothing is proven
    primary key (map_key, served, "precision")
);

-- A fit's labelled cases by their true and their likeliest option, out of fold.
create table confusion_count (
    map_key integer references map,
    served text,  -- as in proven_threshold
    truth smallint,  -- this and `best` are positions among the options
    best smallint,
    cases integer not null,
    share double precision not null,
    primary key (map_key, served, truth, best)
);

-- All that the views need to know about a contract, in one row, because each join adds to the time that Postgres takes
-- to plan a query. Only settle_serving() writes it.
create table serving (
    contract_key integer primary key,
    contract_id text,
    options text[],
    has_levels boolean not null,
    map_key integer,
    map_id text,
    option_slope double precision,
    option_offsets double precision[],
    series_key integer,  -- of the learned values in use
    is_learning boolean not null,  -- a new score is about to get a learned value
    thresholds double precision[],  -- as in proven_threshold
    learned_thresholds double precision[]
);
