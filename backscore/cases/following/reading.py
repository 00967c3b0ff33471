"""Copying the rows that differ from what we stored out of the source, without getting in its owner's way."""

import contextlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from psycopg.sql import SQL, Composable, Literal

from backscore.cases.following.source import Source
from backscore.core.database import DATABASE_ERRORS, Database, Sql

# Two rows with one id would take turns at being the case's text, and be scored again at each turn.
_UNUSABLE = """
    with repeated as materialized (
        select {id} as case_id from {table}
        where {id} in (select case_id from backscore.source_change)
        group by 1 having count(*) > 1
    )
    delete from backscore.source_change
    where case_id in (select case_id from repeated)
       or octet_length(case_id) > 2000 or pg_column_size(fields) > 8 * 1024 * 1024
    returning left(case_id, 40), case when case_id in (select case_id from repeated)
        then 'has several rows; follow a view with one row a ticket' else 'is too large' end
"""


def copy_changes(database: Database, source: Source, timezone: str, changed_since: str | None) -> str | None:
    """Fills `source_change`, from all rows or those changed since a mark. Returns the newest such mark."""
    recent: Composable = SQL("true")
    newest: Composable = SQL("null")
    if source.changed:
        if changed_since:
            recent = SQL("{} >= {}").format(source.changed, Literal(changed_since))
        newest = SQL("(select max({})::text from {} where {})").format(source.changed, source.table, recent)
    # Rows are compared by hash, so it does not matter how late one commits or what its `changed` column says.
    copy = SQL(
        """
        with copied as (
            insert into backscore.source_change (row_hash, created_at, deleted, case_id, fields, attributes, labels)
            select {row_hash}, {columns} from {table}
            where {recent} and {id} <> '' and not exists (
                select from backscore.source_mark as known (backscore_id, backscore_row)
                where backscore_id = backscore.id_hash({id}) and backscore_row = {row_hash}
            )
            returning 1
        )
        select count(*), {newest} from copied
        """
    ).format(
        row_hash=source.row_hash, columns=source.columns, table=source.table, id=source.id, recent=recent, newest=newest
    )
    with database.transaction() as sql, _giving_way(database, sql):
        sql.run(
            """
            select set_config('timezone', %(zone)s, true), set_config('datestyle', 'ISO', true),
                   set_config('lock_timeout', '200ms', true), set_config('work_mem', '128MB', true),
                   set_config('jit', 'off', true)
            """,
            zone=timezone,
        )
        [(copied, mark)] = sql.driver.execute(copy).fetchall()
        drop_unusable = SQL(_UNUSABLE).format(table=source.table, id=source.id)
        unusable = sql.driver.execute(drop_unusable).fetchone() if copied else None
        # Such a row gets no mark, so each look at all rows meets it again until it is mended.
        if unusable or not changed_since:
            notice = unusable and "The case {!r} {}, so it was passed over.".format(*unusable)
            sql.run("update backscore.source_state set skipped = %(notice)s", notice=notice)
    return str(mark) if mark is not None else None


@contextmanager
def _giving_way(database: Database, sql: Sql) -> Iterator[None]:
    """Cancels the read as soon as anyone waits for it, as a migration of the source would."""
    reader, done = sql.value("select pg_backend_pid()"), threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            with contextlib.suppress(*DATABASE_ERRORS):
                database.value(
                    """
                    select pg_cancel_backend(%(reader)s)
                    where exists (select from pg_locks where not granted and %(reader)s = any (pg_blocking_pids(pid)))
                    """,
                    reader=reader,
                )

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
