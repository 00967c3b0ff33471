"""The user's table, as a query that gives its rows in our shape."""

from collections.abc import Mapping
from dataclasses import dataclass

from psycopg.sql import SQL, Composable, Identifier, Literal

from backscore.core.database import Sql
from backscore.core.errors import UserError
from backscore.core.names import name_key
from backscore.core.queries import query
from backscore.core.settings import Settings, SourceSettings

COUNT_PATIENCE = "5s"  # for a lock on the source, while a person waits for `apply`

_TIMES = ("timestamp with time zone", "timestamp without time zone", "date")
_TEXTS = ("text", "character varying")
_EPOCHS = ("bigint", "integer", "numeric", "double precision")


@dataclass(frozen=True)
class Source:
    name: str
    oid: int
    table: Composable
    id: Composable
    changed: Composable | None
    deleted: Composable
    row_hash: Composable
    columns: Composable  # created_at, states_time, deleted, case_id, fields, attributes and labels


@dataclass(frozen=True)
class Activity:
    """What Postgres's catalog and statistics say about the tables under the source."""

    fingerprint: str | None  # changes with each write; None where writes leave no sign, as in a foreign table
    guards_rows: bool  # one of them holds rows under row-level security


def find_source(sql: Sql, settings: Settings, source: SourceSettings) -> Source:
    """Looked up afresh on every pass, and never kept in a view, so that its owner may alter, drop or rebuild it."""
    table = sql.first("following.find_table", name=source.table)
    if table is None:
        raise UserError(f"There is no table or view {source.table}. Create it, or correct `table` in [source].")
    types: dict[str, str] = dict(tuple(row) for row in sql.rows("following.column_types", oid=table.oid))

    def find(name: str) -> str:
        alike = [column for column in types if name_key(column) == name_key(name)]
        if name not in types and len(alike) != 1:
            raise UserError(f"{source.table} has no column {name!r}. It has {', '.join(types)}. Correct the settings.")
        return name if name in types else alike[0]

    def text(name: str) -> Composable:
        return SQL("{}::text").format(Identifier(find(name)))

    def as_object(values: Mapping[str, Composable]) -> Composable:
        return SQL("jsonb_object({}::text[], array[{}]::text[])").format(
            Literal(list(values)), SQL(", ").join(values.values())
        )

    stated_time, created_at = _time(find(source.time), types) if source.time else (SQL("null::timestamptz"),) * 2
    # The condition is SQL on purpose: whoever writes the settings already holds the database's URL.
    deleted = SQL("coalesce(({}\n), false)").format(SQL(source.deleted_when or "false"))
    # Null is written as blank, so that a field which is cleared at the source is cleared here too.
    fields = {name: SQL("coalesce({}, '')").format(text(name)) for name in settings.fields}
    attributes = {name: text(name) for name in settings.cases.attributes}
    labels = {question: text(column) for question, column in source.labels.items()}
    parts = [stated_time, deleted, *fields.values(), *attributes.values(), *labels.values()]
    # Part by part, which spares building one long text for each row of the table.
    hashes = (SQL('coalesce(hashtextextended({}::text collate "C", {}), 0)').format(p, n) for n, p in enumerate(parts))
    columns: list[Composable] = [created_at, SQL("{}::text <> ''").format(stated_time), deleted, text(source.id)]
    columns += [as_object(fields), as_object(attributes), as_object(labels)]
    return Source(
        name=source.table,
        oid=table.oid,
        table=Identifier(table.nspname, table.relname),
        id=text(source.id),
        changed=Identifier(find(source.changed)) if source.changed else None,
        deleted=deleted,
        row_hash=SQL(" # ").join(hashes),
        columns=SQL(", ").join(columns),
    )


def _time(column: str, types: dict[str, str]) -> tuple[Composable, Composable]:
    """The value to compare a row by, and the time that it means. Neither can fail on a bad cell."""
    cell = Identifier(column)
    if types[column] in _EPOCHS:
        return cell, SQL("backscore.read_epoch({}::numeric)").format(cell)
    if types[column] in _TEXTS:
        return cell, SQL('backscore.read_time({} collate "C")').format(cell)
    if types[column] in _TIMES:
        return (SQL("{}::timestamptz").format(cell),) * 2
    raise UserError(f"The column {column!r} holds {types[column]}, not times. Correct `time` in [source].")


def count_deleted(sql: Sql, source: Source, timezone: str) -> int:
    """How many stored cases following it would erase."""
    return _count(sql, "following.count_deleted", source, timezone)


def count_strangers(sql: Sql, source: Source, timezone: str) -> int:
    """How many of its rows are other tickets than the stored cases with their ids, if that is most of them."""
    return _count(sql, "following.count_strangers", source, timezone)


def _count(sql: Sql, name: str, source: Source, timezone: str) -> int:
    statement = SQL(query(name)).format(
        id=source.id, table=source.table, deleted=source.deleted, columns=source.columns
    )
    with sql.driver.transaction():
        sql.run("following.session", zone=timezone, patience=COUNT_PATIENCE)
        [(count,)] = sql.driver.execute(statement).fetchall()
    return int(count)


def activity(sql: Sql, source: Source) -> Activity:
    """Reads no row of the source."""
    return Activity(*sql.row("following.activity", oid=source.oid))
