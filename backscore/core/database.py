"""Access to Postgres. Nothing here keeps session state, so it works through PgBouncer in transaction mode."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any, cast

import orjson
import psycopg
import sqlalchemy
from sqlalchemy import Connection, CursorResult, create_engine
from sqlalchemy.exc import DBAPIError

from backscore import __version__
from backscore.core.errors import UserError
from backscore.core.queries import query

SCHEMA_REVISION = "0002"

Row = sqlalchemy.Row[*tuple[Any, ...]]

# The driver's errors come bare from COPY, and wrapped from everything else.
DATABASE_ERRORS = (DBAPIError, psycopg.Error)


class Sql:
    """One connection. It runs the statements in queries/ by name, whose parameters are written `%(name)s`."""

    def __init__(self, connection: Connection, *, wraps_statements: bool = False) -> None:
        self.connection = connection
        self._wraps_statements = wraps_statements

    @property
    def driver(self) -> psycopg.Connection[Any]:
        return cast(psycopg.Connection[Any], self.connection.connection.driver_connection)

    def run(self, name: str, /, **parameters: object) -> int:
        return self._execute(name, parameters).rowcount

    def script(self, name: str) -> None:
        """Several statements without parameters."""
        self._execute(name, None)

    def rows(self, name: str, /, **parameters: object) -> Sequence[Row]:
        return self._execute(name, parameters).all()

    def row(self, name: str, /, **parameters: object) -> Row:
        return self._execute(name, parameters).one()

    def first(self, name: str, /, **parameters: object) -> Row | None:
        return self._execute(name, parameters).first()

    def value(self, name: str, /, **parameters: object) -> Any:
        return self._execute(name, parameters).scalar()

    def values(self, name: str, /, **parameters: object) -> list[Any]:
        return list(self._execute(name, parameters).scalars())

    def columns(self, name: str) -> list[str]:
        return list(self._execute(name, {}).keys())

    def packed(self, name: str, /, **parameters: object) -> bytes:
        """One large bytea value, sent as it is rather than as hexadecimal."""
        [(value,)] = self.driver.execute(query(name), parameters, binary=True).fetchall()
        return bytes(value)

    def stream(self, name: str, /, **parameters: object) -> Iterator[tuple[Any, ...]]:
        """A large result in constant memory, in binary. Only inside a transaction."""
        with self.driver.cursor(name="backscore_stream", binary=True) as cursor:
            cursor.execute(query(name), parameters)
            while chunk := cursor.fetchmany(5000):
                yield from chunk

    def _execute(self, name: str, parameters: dict[str, object] | None) -> CursorResult[*tuple[Any, ...]]:
        with self.driver.transaction() if self._wraps_statements else nullcontext():
            return self.connection.exec_driver_sql(query(name), parameters, {"no_parameters": parameters is None})

    def lock_scoring(self) -> None:
        """For the rest of this transaction. The time-out keeps a frozen process from holding up every worker."""
        self.script("database.lock_scoring")

    def is_set_up(self) -> bool:
        return bool(self.schema_revision() and self.value("database.has_settings"))

    def is_outdated(self) -> bool:
        """Whether an older Backscore set up this database. Refuses one that a newer Backscore has upgraded."""
        revision = self.schema_revision()
        if revision is None or revision < SCHEMA_REVISION:
            return revision is not None
        version = self.value("database.version")
        if revision > SCHEMA_REVISION or _release(version) > _release(__version__):
            raise UserError(
                f"The database has schema {revision} of Backscore {version}, and this is Backscore {__version__} with "
                f"schema {SCHEMA_REVISION}. Nothing was changed. Upgrade Backscore on this machine."
            )
        return _release(version) < _release(__version__)

    def schema_revision(self) -> str | None:
        if self.value("database.lacks_schema"):
            return None
        return cast(str | None, self.value("database.schema_revision"))


class Database:
    def __init__(self, url: str) -> None:
        self.url = url
        self._is_stricter = False
        self._engine = create_engine(
            "postgresql+psycopg://",
            creator=self._connect,
            isolation_level="AUTOCOMMIT",
            pool_pre_ping=True,
            hide_parameters=True,  # they hold ticket text
            use_native_hstore=False,
        )

    def _connect(self) -> psycopg.Connection[Any]:
        connection = psycopg.connect(
            self.url,
            prepare_threshold=None,
            client_encoding="UTF8",
            fallback_application_name="backscore",
            connect_timeout=5,
            keepalives_idle=5,
            keepalives_interval=2,
            keepalives_count=3,
            autocommit=True,
        )
        if not (connection.info.parameter_status("DateStyle") or "").startswith("ISO"):
            connection.execute(query("database.use_iso_dates"))  # one of the few settings that PgBouncer keeps
        [(self._is_stricter,)] = connection.execute(query("database.is_stricter")).fetchall()
        return connection

    @contextmanager
    def connect(self) -> Iterator[Sql]:
        """Each statement commits by itself.

        Our functions take a lock and must then see what its last holder wrote. So where the database's default
        isolation is stricter than READ COMMITTED, each statement gets a transaction at that level.
        """
        with self._engine.connect() as connection:
            sql = Sql(connection, wraps_statements=self._is_stricter)
            sql.driver.isolation_level = psycopg.IsolationLevel.READ_COMMITTED
            yield sql

    @contextmanager
    def transaction(self) -> Iterator[Sql]:
        with self._engine.connect() as connection:
            connection.execution_options(isolation_level="READ COMMITTED")
            with connection.begin():
                yield Sql(connection)

    @contextmanager
    def question_lock(self, question_key: int) -> Iterator[Sql]:
        """A transaction in which nothing else refits, audits or releases this question.

        The lock and the writes share it, so a process that loses one loses both.
        """
        with self.transaction() as sql:
            sql.script("database.allow_idling")  # fitting looks idle to Postgres
            sql.script("database.no_jit")  # compiling the labels' query takes longer than it saves
            sql.run("database.lock_question", key=question_key)
            yield sql

    def value(self, name: str, /, **parameters: object) -> Any:
        with self.connect() as sql:
            return sql.value(name, **parameters)

    def check_schema(self) -> None:
        with self.connect() as sql:
            if sql.is_outdated():
                raise UserError("An older Backscore set up this database. Run `backscore apply` to upgrade it.")
            if not sql.is_set_up():
                raise UserError("This database is not set up yet. Run `backscore apply` or `backscore import FILE`.")

    def close(self) -> None:
        self._engine.dispose()


def _release(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)[:3]))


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
