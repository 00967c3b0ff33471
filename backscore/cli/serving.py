"""serve, and the tokens that let people and apps use it."""

from typing import Annotated, Literal

import typer

from backscore.cli.options import AsJson, database_of, group
from backscore.cli.output import complain, say, say_json, say_table

_HOST, _PORT = "127.0.0.1", 8400

app = group()
tokens = group("Who may use `backscore serve`.\n\n\b\nExample: backscore tokens create app helpdesk")
app.add_typer(tokens, name="tokens")

Name = Annotated[str, typer.Argument(metavar="NAME", help="Whose it is. Labels carry this name.")]


@app.command()
def serve(
    context: typer.Context,
    host: Annotated[str, typer.Option(metavar="H", help="The address to listen on; 0.0.0.0 for all.")] = _HOST,
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 picks a free one.")] = _PORT,
    link: Annotated[bool, typer.Option(help="Print a sign-in link while nobody can label yet.")] = True,
    log_format: Annotated[Literal["text", "json"], typer.Option()] = "text",
) -> None:
    """Serve the labelling page, the live report, the HTTP API and metrics. Scoring needs `backscore run` beside it.

    \b
    Example: backscore serve --port 8400
    """
    from backscore.core.logs import start_logging
    from backscore.web.server import Server
    from backscore.web.tokens import first_sign_in_link

    start_logging("serve", log_format)
    database = database_of(context)
    server = Server(database, host, port)
    with database.transaction() as sql:
        first_link = first_sign_in_link(sql, server.address) if link else None
    say(f"Serving at {server.address}: the report at /, labelling at /label, the API at /docs. Ctrl-C stops it.")
    if not server.is_on_loopback:
        say("Other machines can reach it, over plain HTTP. Put a proxy with TLS in front: it carries tickets.")
    if first_link:
        say("Open this link to sign in and label. It works once, within a day:", f"  {first_link}")
    else:
        say(f"To sign a browser in: backscore tokens link NAME --url {server.address}")
    server.run_on_port()


@tokens.command()
def create(
    context: typer.Context,
    role: Annotated[Literal["reader", "app", "labeller"], typer.Argument(metavar="reader|app|labeller")],
    name: Name,
) -> None:
    """Print a new token, which cannot be shown again.

    A reader sees scores, counts, events, metrics and the report. An app also submits cases and labels. A labeller also
    uses the labelling page, the only place that shows ticket text.

    \b
    Example: TOKEN=$(backscore tokens create app helpdesk)
    """
    from backscore.web.tokens import create_token

    with database_of(context).transaction() as sql:
        token = create_token(sql, role, name)
    say(token)


@tokens.command("link")
def print_link(
    context: typer.Context,
    name: Name,
    url: Annotated[str, typer.Option(help="Where that browser finds the server.")] = f"http://{_HOST}:{_PORT}",
) -> None:
    """Print a link that signs a browser in as a token's holder. It works once, within a day.

    \b
    Example: backscore tokens link owner
    """
    from backscore.web.tokens import sign_in_link

    with database_of(context).connect() as sql:
        say(sign_in_link(sql, name, url))


@tokens.command("list")
def show(context: typer.Context, as_json: AsJson = False) -> None:
    """List the tokens' names and roles.

    \b
    Example: backscore tokens list
    """
    from backscore.web.tokens import list_tokens

    with database_of(context).connect() as sql:
        listed = list_tokens(sql)
    if as_json:
        say_json(listed)
    elif listed:
        say_table(["name", "role", "created"], [(each.name, each.role, each.created_at.date()) for each in listed])
    else:
        complain("There are no tokens. `backscore tokens create` makes one.")


@tokens.command()
def revoke(context: typer.Context, name: Name) -> None:
    """End a token, and sign out its browsers. Its labels stay.

    \b
    Example: backscore tokens revoke helpdesk
    """
    from backscore.web.tokens import revoke_token

    with database_of(context).connect() as sql:
        revoke_token(sql, name)
    say(f"The token {name} is revoked.")
