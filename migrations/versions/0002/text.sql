-- The text that is sent for a revision, where Python prepares it. It is written once, so that a newer library changes
-- no case that has been scored.
create table prepared (
    case_key bigint,
    revision integer,
    recipe bigint,  -- see recipe_hash
    text text not null,
    primary key (case_key, revision, recipe)
);
