"""The command tree, and the one place where an error becomes a message."""

import argparse
import atexit
import gc
import os
import sys
from pathlib import Path
from typing import Annotated

import typer

import backscore
from backscore.cli import (
    applying,
    auditing,
    calibrating,
    comparing,
    counting,
    database,
    demo,
    erasing,
    importing,
    init,
    labels,
    maps,
    reporting,
    running,
    serving,
    status,
    trying,
)
from backscore.cli.options import DEFAULT_CONFIG, group

app = group(
    "Counts and routes support tickets with a local Ardana server, and says how sure it is.\n\n"
    "\b\nExample:\n  backscore init tickets.csv\n  backscore import tickets.csv --label refund=reason\n"
    "  backscore run --until-idle"
)
for module in (
    applying, auditing, calibrating, comparing, counting, database, demo, erasing, importing,
    init, labels, maps, reporting, running, serving, status, trying,
):  # fmt: skip
    app.add_typer(module.app)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"backscore {backscore.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    config: Annotated[
        Path, typer.Option(help="The settings file. It may come after the command too.")
    ] = DEFAULT_CONFIG,
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    # Our arrays are small. On a machine that Ardana keeps busy, BLAS threads only spin, which slows a fit badly.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # Python's last collection can take a third of a short command's time
    # Taken out first, so that it works in any position without every command declaring it.
    early = argparse.ArgumentParser(prog="backscore", add_help=False, allow_abbrev=False)
    early.add_argument("--config", type=Path, default=DEFAULT_CONFIG)
    found, rest = early.parse_known_args(arguments)
    try:
        app(rest, prog_name="backscore", obj=found.config)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        from backscore.cli.output import complain

        if os.environ.get("BACKSCORE_DEBUG"):
            raise
        complain(f"Error: {_explain(error)}")
        sys.exit(1)


def _explain(error: Exception) -> str:
    from psycopg import OperationalError, errors

    from backscore.core.database import DATABASE_ERRORS, describe_error, driver_error
    from backscore.core.errors import UserError
    from backscore.core.logs import describe_failure

    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}. Check the path." if error.filename else str(error)
    if not isinstance(error, DATABASE_ERRORS):
        return f"{describe_failure(error)}. This is a bug in Backscore; BACKSCORE_DEBUG=1 shows the details."
    said = describe_error(error)
    match driver_error(error):
        case errors.LockNotAvailable() | errors.DeadlockDetected():
            return "Another session holds a lock that this needs, so nothing was changed. Try again when it has ended."
        case errors.InsufficientPrivilege():
            return f"Postgres refuses: {said}. Connect as the database's owner."
        case OperationalError(sqlstate=None) | errors.AdminShutdown():
            return f"Cannot reach Postgres: {said}. Start it, or correct BACKSCORE_DATABASE_URL."
    return f"Postgres refuses: {said}"
