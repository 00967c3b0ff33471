"""db url, grant and stop."""

from typing import Annotated, Literal

import typer

from backscore.cli.options import database_of, group, project_of
from backscore.cli.output import say

app = group()
db = group("The database.\n\n\b\nExample: backscore db url")
app.add_typer(db, name="db")


@db.command()
def url(context: typer.Context) -> None:
    """Print the database's URL, password included. Starts the private Postgres if need be.

    \b
    Example: psql "$(backscore db url)"
    """
    say(project_of(context).database.url)


@db.command()
def grant(
    context: typer.Context,
    kind: Annotated[Literal["reader", "app"], typer.Argument(metavar="reader|app")],
    role: Annotated[str, typer.Argument(metavar="ROLE", help="An existing Postgres role.")],
) -> None:
    """Let a role read the views (reader), or also call submit and label (app).

    \b
    Example: backscore db grant reader grafana
    """
    from backscore.setup.rights import grant

    with database_of(context).transaction() as sql:
        grant(sql, kind, role)
    say(f"{role} can read the views{', and call submit and label' * (kind == 'app')}. It sees no text or label.")


@db.command()
def stop(context: typer.Context) -> None:
    """Stop the private Postgres and Redis. Their data stays, and the next command starts them again.

    \b
    Example: backscore db stop
    """
    stopped = project_of(context).stop_private_servers()
    say(f"Stopped the private {' and '.join(stopped)}." if stopped else "No private server is running here.")
