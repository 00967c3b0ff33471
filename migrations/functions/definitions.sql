-- Small definitions that the other files share. The planner inlines them.

-- Everything that writes claims, answers, scores or a server's state holds this lock, for one statement a batch.
-- `submit` and `label` never take it and scoring never locks their rows, so the two cannot deadlock.
create or replace function lock_scoring() returns void language sql
return pg_advisory_xact_lock(hashtext('backscore'), 1);

-- Erasure holds this alone; a refit shares it while it writes rows about cases. Take it before lock_scoring.
create or replace function lock_erasure(shared boolean) returns void language sql
return case when shared then pg_advisory_xact_lock_shared(hashtext('backscore'), 2)
            else pg_advisory_xact_lock(hashtext('backscore'), 2) end;

-- Orders cases that share a time. Hash partitioning rests on this function, so Postgres keeps it stable.
create or replace function id_hash(case_id text) returns bigint language sql immutable parallel safe
return hashtextextended(case_id collate "C", 0);

create or replace function tombstone_for(case_id text, salt uuid) returns bytea language sql stable
return sha256(uuid_send(salt) || convert_to(case_id, 'UTF8'));

create or replace function lane_for(created_at timestamptz, timed boolean) returns smallint language sql stable
return case when timed and created_at >= now() - interval '1 hour' then 0 else 2 end;

-- The characters that Unicode calls white space.
create or replace function trimmed(value text) returns text language sql immutable parallel safe
return btrim(value, E' \t\n\r\f\u000B\u0085\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009'
                     '\u200A\u2028\u2029\u202F\u205F\u3000');

-- plain-text-v1. Any change to what this returns needs a new name, because it changes what scores mean.
create or replace function prepared_text(fields jsonb, names text[], max_chars integer) returns table (text text)
language sql immutable parallel safe rows 1
begin atomic
    select case when max_chars is null then joined else left(joined, max_chars) end
    from (
        select array_to_string(array(select nullif(trimmed(fields ->> name), '') from unnest(names) name), E'\n\n')
        offset 0
    ) whole (joined)
    offset 0;
end;

create or replace view live_lease as
select lease, server_key, checking from slot where expires_at > clock_timestamp();

create or replace view slot_in_use as
select s.* from slot k join server s on s.key = k.server_key where s.listed and not k.retired;

create or replace view live_process as
select name, role from process where seen_at > now() - interval '15 seconds';

-- The parts of the queue that may be worked on now.
create or replace view open_lane as
select q.key as question_key, lane::smallint, case when lane = 2 then i.since else '-infinity' end as since
from installation i
cross join question q
cross join generate_series(0, 2) lane
where q.active and q.retry_at <= now() and (i.paused is null or (i.paused = 'backlog' and lane = 0));

-- The next row of each open lane.
create or replace view lane_head as
select o.question_key, o.lane, head.queued_at
from open_lane o
cross join lateral (
    select queued_at from queue w
    where (w.question_key, w.lane) = (o.question_key, o.lane) and w.created_at >= o.since
    order by w.created_at desc limit 1
) head;

create or replace function lane_is_empty(question integer, which integer) returns boolean language sql stable
return (select true from queue where question_key = question and lane = which order by created_at desc limit 1) is null
   and not exists (select from claim where question_key = question and lane = which);

create or replace view completed_refit as
select id, contract_key, basis, labelled, map_key from refit
where outcome not in ('running', 'interrupted', 'error');

create or replace view current_label as
select * from (
    select distinct on (label_set, case_key) label_set, case_key, value, labeled_at, recorded_at
    from label_event
    where retracted_at is null
    order by label_set, case_key, ranked_at desc, id desc
) newest
where value is not null;

-- Whether a revision needs no more work under a contract: it has a score, or it has failed.
create or replace function settled(the_case bigint, the_question integer, the_contract integer, the_revision integer)
returns table (settled boolean) language sql stable rows 1
begin atomic
    select exists (
        select from score
        where case_key = the_case and question_key = the_question and contract_key = the_contract
          and revision = the_revision and not void
    ) or exists (
        select from failure where case_key = the_case and contract_key = the_contract and revision = the_revision
    );
end;
