alter table ticket add updated_at timestamptz;  -- when its source last changed it, if that is known

-- Such a tombstone is lifted when its row in the followed table stops matching `deleted_when`.
alter table tombstone add by_source boolean not null default false;

-- A fingerprint of each field's text that `forget_earlier_revisions` erased, to know it when it is sent again. It goes
-- by the hash of the id, because a case that `deleted_when` erased may come back.
create table erased_text (
    id_sha256 bytea,
    fingerprint bytea,
    primary key (id_sha256, fingerprint)
);

-- Tickets that an export marked as deleted, and when. Older exports do not bring them in.
create table deletion_mark (
    id_sha256 bytea primary key,
    marked_at timestamptz not null
);

-- Which comment a case's text is, to compare with those of other files. The lowest rank opens a ticket, then the earliest.
create table opening_comment (
    case_key bigint primary key,
    rank smallint not null,
    written_at timestamptz
);

alter table installation add settings_version integer not null default 0;  -- counts the runs of `apply`

-- The cases that a writer changed, and the settings that it went by. The tick clears this.
create table recent_write (
    settings_version integer not null,
    case_keys bigint[] not null
);
alter table recent_write replica identity full;
alter table recent_write set (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);

-- A walk through all cases for one question, from the highest key down.
create table queue_rebuild (
    question_key integer primary key,
    below_key bigint not null
);

-- Where `apply --keep-labels` moved a set of labels, for those that were not committed at the time.
create table joined_label_set (
    label_set integer primary key,
    joined_to integer not null
);

-- Near-duplicates are found afresh at each refit.
drop table signature;
