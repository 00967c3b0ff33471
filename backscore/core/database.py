"""Access to Postgres. Nothing here keeps session state, so it works through PgBouncer in transaction mode."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, cast

import orjson
import psycopg
import sqlalchemy
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError

from backscore.core.errors import UserError

SCHEMA_REVISION = "0001"

Row = sqlalchemy.Row[*tuple[Any, ...]]

# The driver's errors come bare from COPY, and wrapped from everything else.
DATABASE_ERRORS = (DBAPIError, psycopg.Error)


class Sql:
    """One connection. Statements name their parameters as `%(name)s`."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection

    @property
    def driver(self) -> psycopg.Connection[Any]:
        return cast(psycopg.Connection[Any], self.connection.connection.driver_connection)

    def run(self, statement: str, /, **parameters: object) -> int:
        return self.connection.exec_driver_sql(statement, parameters).rowcount

    def script(self, statements: str) -> None:
        self.connection.exec_driver_sql(statements, execution_options={"no_parameters": True})

    def rows(self, statement: str, /, **parameters: object) -> Sequence[Row]:
        return self.connection.exec_driver_sql(statement, parameters).all()

    def row(self, statement: str, /, **parameters: object) -> Row:
        return self.connection.exec_driver_sql(statement, parameters).one()

    def first(self, statement: str, /, **parameters: object) -> Row | None:
        return self.connection.exec_driver_sql(statement, parameters).first()

    def value(self, statement: str, /, **parameters: object) -> Any:
        return self.connection.exec_driver_sql(statement, parameters).scalar()

    def values(self, statement: str, /, **parameters: object) -> list[Any]:
        return list(self.connection.exec_driver_sql(statement, parameters).scalars())

    def packed(self, statement: str, /, **parameters: object) -> bytes:
        """One large bytea value, sent as it is rather than as hexadecimal."""
        [(value,)] = self.driver.execute(statement, parameters, binary=True).fetchall()
        return bytes(value)

    def stream(self, statement: str, /, **parameters: object) -> Iterator[tuple[Any, ...]]:
        """A large result in constant memory, in binary. Only inside a transaction."""
        with self.driver.cursor(name="backscore_stream", binary=True) as cursor:
            cursor.execute(statement, parameters)
            while chunk := cursor.fetchmany(5000):
                yield from chunk

    def lock_scoring(self) -> None:
        """For the rest of this transaction. The time-out keeps a frozen process from holding up every worker."""
        self.script("set local idle_in_transaction_session_timeout = '10s'; select backscore.lock_scoring()")

    def is_set_up(self) -> bool:
        return bool(self.schema_revision() and self.value("select settings is not null from backscore.installation"))

    def schema_revision(self) -> str | None:
        if self.value("select to_regclass('backscore.alembic_version') is null"):
            return None
        return cast(str | None, self.value("select version_num from backscore.alembic_version"))


class Database:
    def __init__(self, url: str) -> None:
        self.url = url
        self._engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=True,
            hide_parameters=True,  # they hold ticket text
            use_native_hstore=False,
        )

    def _connect(self) -> psycopg.Connection[Any]:
        return psycopg.connect(
            self.url,
            prepare_threshold=None,
            client_encoding="UTF8",
            fallback_application_name="backscore",
            connect_timeout=5,
            keepalives_idle=5,
            keepalives_interval=2,
            keepalives_count=3,
        )

    @contextmanager
    def connect(self) -> Iterator[Sql]:
        """Each statement commits by itself."""
        with self._engine.connect() as connection:
            yield Sql(connection)

    @contextmanager
    def transaction(self) -> Iterator[Sql]:
        with self._engine.connect() as connection:
            connection.execution_options(isolation_level="READ COMMITTED")
            with connection.begin():
                yield Sql(connection)

    def value(self, statement: str, /, **parameters: object) -> Any:
        with self.connect() as sql:
            return sql.value(statement, **parameters)

    def check_schema(self) -> None:
        with self.connect() as sql:
            found = sql.schema_revision()
            if found is not None and found > SCHEMA_REVISION:
                raise newer_schema(found)
            if found is not None and found < SCHEMA_REVISION:
                raise UserError(f"The database has an older schema ({found}). Run `backscore apply` to upgrade it.")
            if not sql.is_set_up():
                raise UserError("This database is not set up yet. Run `backscore apply` or `backscore import FILE`.")

    def close(self) -> None:
        self._engine.dispose()


def newer_schema(found: str) -> UserError:
    return UserError(
        f"The database has schema {found}, and this Backscore knows only up to {SCHEMA_REVISION}. "
        "Upgrade Backscore on this machine."
    )


def as_json(value: object) -> str:
    return orjson.dumps(value).decode()


def driver_error(error: BaseException) -> BaseException:
    return error.orig if isinstance(error, DBAPIError) and error.orig else error


def describe_error(error: BaseException) -> str:
    """One line, without the detail and context, which can quote a row."""
    error = driver_error(error)
    if isinstance(error, psycopg.Error) and error.diag.message_primary:
        return error.diag.message_primary
    return str(error).strip().partition("\n")[0]
