"""Copying the rows that differ from what we stored out of the source, without getting in its owner's way."""

import contextlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from psycopg.errors import InsufficientPrivilege
from psycopg.sql import SQL, Composable, Literal

from backscore.cases.following.source import Source
from backscore.core.database import DATABASE_ERRORS, Database, Sql
from backscore.core.queries import query
from backscore.core.waiting import is_lock_conflict


class SourceBusy(Exception):
    """The source's owner is at work on it, and the read gave way."""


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
    with _reading(database, timezone) as sql:
        [(copied, mark)] = sql.driver.execute(copy).fetchall()
        drop_unusable = SQL(query("following.drop_unusable")).format(table=source.table, id=source.id)
        unusable = sql.driver.execute(drop_unusable).fetchall() if copied else []
    # Such a row gets no mark, so each look at all rows meets it again until it is mended.
    if unusable or not changed_since:
        notice = "The case {!r} {}, so it was passed over.".format(*unusable[0]) if unusable else None
        if not notice and _is_filtered(database, source, timezone):
            notice = "Row-level security applies, so only the rows that its policies show to Backscore are followed."
        with database.connect() as sql:
            sql.run("following.record_skipped", notice=notice, rows=len(unusable))
    return str(mark) if mark is not None else None


def shows_rows(database: Database, source: Source, timezone: str) -> bool:
    with _reading(database, timezone) as sql:
        [(found,)] = sql.driver.execute(SQL(query("following.has_rows")).format(table=source.table)).fetchall()
    return bool(found)


def _is_filtered(database: Database, source: Source, timezone: str) -> bool:
    """Whether row-level security applies to us. That may well be meant, so it is a notice and no problem."""
    try:
        with _reading(database, timezone) as sql:
            sql.run("following.refuse_row_security")
            sql.driver.execute(SQL(query("following.no_rows")).format(table=source.table))
    except InsufficientPrivilege:
        return True
    return False


@contextmanager
def _reading(database: Database, timezone: str) -> Iterator[Sql]:
    """A transaction that is cancelled as soon as anyone waits for it, as a migration of the source would."""
    done, cancelled = threading.Event(), threading.Event()

    def watch(reader: int) -> None:
        while not done.wait(0.1):
            with contextlib.suppress(*DATABASE_ERRORS):
                if database.value("following.give_way", reader=reader):
                    cancelled.set()

    try:
        with database.transaction() as sql:
            sql.run("following.session", zone=timezone, patience="200ms")
            watcher = threading.Thread(target=watch, args=[sql.value("following.reader_pid")], daemon=True)
            watcher.start()
            try:
                yield sql
            finally:
                done.set()
                watcher.join()
    except DATABASE_ERRORS as error:
        if cancelled.is_set() or is_lock_conflict(error):
            raise SourceBusy from None
        raise
