"""The user's table, as a query that gives its rows in our shape."""

from collections.abc import Mapping
from dataclasses import dataclass

from psycopg.sql import SQL, Composable, Identifier, Literal

from backscore.core.database import Sql
from backscore.core.errors import UserError
from backscore.core.names import name_key
from backscore.core.queries import query
from backscore.core.settings import Settings, SourceSettings

_TIMES = ("timestamp with time zone", "timestamp without time zone", "date", "text", "character varying")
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
    columns: Composable  # created_at, deleted, case_id, fields, attributes and labels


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

    created_at = _moment(find(source.time), types) if source.time else SQL("null::timestamptz")
    # The condition is SQL on purpose: whoever writes the settings already holds the database's URL.
    deleted = SQL("coalesce(({}\n), false)").format(SQL(source.deleted_when or "false"))
    # Null is written as blank, so that a field which is cleared at the source is cleared here too.
    fields = {name: SQL("coalesce({}, '')").format(text(name)) for name in settings.fields}
    attributes = {name: text(name) for name in settings.cases.attributes}
    labels = {question: text(column) for question, column in source.labels.items()}
    parts = [created_at, deleted, *fields.values(), *attributes.values(), *labels.values()]
    # Part by part, which spares building one long text for each row of the table.
    hashes = (SQL('coalesce(hashtextextended({}::text collate "C", {}), 0)').format(p, n) for n, p in enumerate(parts))
    columns: list[Composable] = [created_at, deleted, text(source.id)]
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


def _moment(column: str, types: dict[str, str]) -> Composable:
    if types[column] in _EPOCHS:
        # Seconds, or milliseconds where seconds would be after the year 5000.
        return SQL("to_timestamp({0} / case when {0} > 1e11 then 1000.0 else 1 end)").format(Identifier(column))
    if types[column] not in _TIMES:
        raise UserError(f"The column {column!r} holds {types[column]}, not times. Correct `time` in [source].")
    if types[column] in ("text", "character varying"):
        # Only year first: Postgres would guess the order of day and month.
        return SQL(
            r"""(case when {0} ~ '^\s*\d{{4}}-' then {0}
                      when {0} <> '' then 'not ISO 8601: ' || left({0}, 40) end)::timestamptz"""
        ).format(Identifier(column))
    return SQL("{}::timestamptz").format(Identifier(column))


def count_deleted(sql: Sql, source: Source) -> int:
    """How many stored cases following it would erase."""
    statement = SQL(query("following.count_deleted"))
    [(count,)] = sql.driver.execute(statement.format(source.id, source.table, source.deleted)).fetchall()
    return int(count)


def activity(sql: Sql, source: Source) -> str:
    """Changes whenever a table under the source is written, truncated or replaced, without reading a row."""
    found: str = sql.value("following.activity", oid=source.oid)
    return found
