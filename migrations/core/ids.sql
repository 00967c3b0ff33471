-- What is derived from a case's id.

-- Orders cases that share a time. Hash partitioning rests on this function, so Postgres keeps it stable.
create function id_hash(case_id text) returns bigint language sql immutable parallel safe
return hashtextextended(case_id collate "C", 0);

create function tombstone_for(case_id text, salt uuid) returns bytea language sql stable
return sha256(uuid_send(salt) || convert_to(case_id, 'UTF8'));
