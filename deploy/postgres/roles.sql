-- The Postgres image runs this once, as its superuser, when its volume is new.

\getenv owner_password OWNER_PASSWORD
\getenv reader_password READER_PASSWORD

create role backscore login password :'owner_password';
create database backscore owner backscore encoding 'UTF8';
-- Or tables that you create as this role would land in the schema of the same name, among Backscore's.
alter role backscore set search_path = public;

-- It can read nothing until `backscore db grant reader grafana`.
create role grafana login password :'reader_password';
-- A long query holds back vacuum, and the queue would bloat.
alter role grafana set statement_timeout = '60s';
