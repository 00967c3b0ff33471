"""Brings a database to this version, in one transaction.

Tables change by Alembic revisions. Internal views and functions are dropped before that and made anew after it, so
they never stand in a revision's way. Public ones keep their identity, because users' own views depend on them.
"""

import hashlib

from psycopg.errors import DependentObjectsStillExist

from backscore import __version__
from backscore.core.database import SCHEMA_REVISION, Sql
from backscore.core.errors import UserError
from backscore.setup.rights import grant_names, holders
from migrations import public, routines


def upgrade(sql: Sql) -> bool:
    """Inside a transaction. Returns whether anything changed; a database that is up to date is not locked at all."""
    scripts = routines.scripts()
    sha256 = hashlib.sha256("".join(scripts).encode()).hexdigest()
    _check_server(sql)
    sql.run("upgrade.lock")
    is_outdated, revision = sql.is_outdated(), sql.schema_revision()
    if revision and not is_outdated and sha256 == sql.value("upgrade.routines_sha256"):
        return False

    sql.script("upgrade.begin")
    names = routines.names_in(scripts)
    granted = holders(sql)
    known = set(sql.values("rights.existing", names=[*public.READER_VIEWS, *public.FUNCTIONS]))
    if revision:
        _set_public_aside(sql)
        _drop_internal(sql, routines.names_in_schema_0001() if revision == "0001" else sql.value("upgrade.names"))
    _upgrade_tables(sql)
    for script in scripts:
        sql.driver.execute(script)
    _restore_public_functions(sql)
    sql.script("upgrade.finish")
    for kind, role in granted:
        grant_names(sql, kind, role, but=known)
    sql.run("upgrade.record", sha=sha256, version=__version__, names=names)
    return True


def _check_server(sql: Sql) -> None:
    server = sql.row("upgrade.server")
    if server.number < 150000:
        raise UserError(f"This is Postgres {server.version}. Backscore needs 15 or newer.")
    if server.encoding != "UTF8":
        raise UserError(f"The database's encoding is {server.encoding}. Create one with ENCODING 'UTF8' for Backscore.")


def _set_public_aside(sql: Sql) -> None:
    """Leaves each public view and function as an empty shell, which depends on nothing of ours."""
    for statement in (
        *sql.values("upgrade.empty_public_views", names=list(public.READER_VIEWS)),
        *sql.values("upgrade.retire_public_functions", names=list(public.FUNCTIONS)),
    ):
        sql.driver.execute(statement)


def _drop_internal(sql: Sql, names: list[str]) -> None:
    """Never with CASCADE, which would take a user's view along."""
    internal = [name for name in names if name not in (*public.READER_VIEWS, *public.FUNCTIONS)]
    try:
        for statement in sql.values("upgrade.drop_internal", names=internal):
            sql.driver.execute(statement)
    except DependentObjectsStillExist as error:
        raise UserError(
            f"Nothing was upgraded, because {(error.diag.message_detail or '').partition(chr(10))[0]}, which is "
            "internal to Backscore and has to be replaced. Drop it, or base it on the public views, and try again."
        ) from None


def _restore_public_functions(sql: Sql) -> None:
    """An old function with the new one's signature takes its place, so that its grants and users' views stay.

    Otherwise the new one gets its grants, and the old one goes, or passes on its calls while a user's view needs it.
    """
    for statement in sql.values("upgrade.restore_public_functions"):
        sql.driver.execute(statement)


def _upgrade_tables(sql: Sql) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": sql.connection})
    config.set_main_option("script_location", str(routines.FOLDER).replace("%", "%%"))
    command.upgrade(config, SCHEMA_REVISION)
