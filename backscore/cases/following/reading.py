"""Copying the rows that differ from what we stored out of the source, without getting in its owner's way."""

import contextlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from psycopg.sql import SQL, Composable, Literal

from backscore.cases.following.source import Source
from backscore.core.database import DATABASE_ERRORS, Database, Sql
from backscore.core.queries import query


def copy_changes(database: Database, source: Source, timezone: str, changed_since: str | None) -> str | None:
    """Fills `source_change`, from all rows or those changed since a mark. Returns the newest such mark."""
    recent: Composable = SQL("true")
    newest: Composable = SQL("null")
    if source.changed:
        if changed_since:
            recent = SQL("{} >= {}").format(source.changed, Literal(changed_since))
        newest = SQL("(select max({})::text from {} where {})").format(source.changed, source.table, recent)
    # Rows are compared by hash, so it does not matter how late one commits or what its `changed` column says.
    copy = SQL(query("following.copy_changes")).format(
        row_hash=source.row_hash, columns=source.columns, table=source.table, id=source.id, recent=recent, newest=newest
    )
    with database.transaction() as sql, _giving_way(database, sql):
        sql.run("following.session", zone=timezone)
        [(copied, mark)] = sql.driver.execute(copy).fetchall()
        drop_unusable = SQL(query("following.drop_unusable")).format(table=source.table, id=source.id)
        unusable = sql.driver.execute(drop_unusable).fetchone() if copied else None
        # Such a row gets no mark, so each look at all rows meets it again until it is mended.
        if unusable or not changed_since:
            notice = unusable and "The case {!r} {}, so it was passed over.".format(*unusable)
            sql.run("following.record_skipped", notice=notice)
    return str(mark) if mark is not None else None


@contextmanager
def _giving_way(database: Database, sql: Sql) -> Iterator[None]:
    """Cancels the read as soon as anyone waits for it, as a migration of the source would."""
    reader, done = sql.value("following.reader_pid"), threading.Event()

    def watch() -> None:
        while not done.wait(0.1):
            with contextlib.suppress(*DATABASE_ERRORS):
                database.value("following.give_way", reader=reader)

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
