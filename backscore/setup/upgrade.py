"""Brings a database to this version: tables by Alembic revision, then every view and function as a whole."""

import hashlib
from pathlib import Path

import migrations
from backscore.core.database import SCHEMA_REVISION, Sql, newer_schema
from backscore.core.errors import UserError

FOLDER = Path(migrations.__file__).parent

# In the order in which they refer to one another.
ROUTINES = (
    "functions/definitions.sql",
    "functions/triggers.sql",
    "functions/cases.sql",
    "functions/labels.sql",
    "functions/erasure.sql",
    "functions/following.sql",
    "functions/queue.sql",
    "functions/outcomes.sql",
    "functions/servers.sql",
    "functions/contracts.sql",
    "functions/tick.sql",
    "views/scores.sql",
    "views/provenance.sql",
    "views/progress.sql",
    "views/maps.sql",
    "views/evidence.sql",
    "views/health.sql",
    "functions/options.sql",
)


def upgrade(sql: Sql) -> bool:
    """Inside a transaction. Returns whether anything changed; a database that is up to date is not locked at all."""
    scripts = [(FOLDER / name).read_text(encoding="utf-8") for name in ROUTINES]
    routines_sha256 = hashlib.sha256("".join(scripts).encode()).hexdigest()
    _check_server(sql)
    sql.run("select pg_advisory_xact_lock(hashtext('backscore'), 0)")
    found = sql.schema_revision()
    if found is not None and found > SCHEMA_REVISION:
        raise newer_schema(found)
    if found == SCHEMA_REVISION and routines_sha256 == sql.value("select routines_sha256 from backscore.installation"):
        return False
    # While we wait for a lock, every later dashboard query waits behind us.
    sql.script("set local lock_timeout = '2s'; set local search_path = backscore, pg_temp")
    if sql.value("select to_regnamespace('backscore') is null"):
        sql.script("create schema backscore")
    _upgrade_tables(sql)
    for script in scripts:
        sql.script(script)
    sql.run("update backscore.installation set routines_sha256 = %(sha)s", sha=routines_sha256)
    return True


def _check_server(sql: Sql) -> None:
    if int(sql.value("show server_version_num")) < 150000:
        raise UserError(f"This is Postgres {sql.value('show server_version')}. Backscore needs 15 or newer.")
    if (encoding := sql.value("show server_encoding")) != "UTF8":
        raise UserError(f"The database's encoding is {encoding}. Create one with ENCODING 'UTF8' for Backscore.")


def _upgrade_tables(sql: Sql) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": sql.connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, SCHEMA_REVISION)
