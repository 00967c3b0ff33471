"""forget."""

from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli.options import database_of, group
from backscore.cli.output import say
from backscore.core.wording import counted

if TYPE_CHECKING:
    pass

app = group()


@app.command()
def forget(
    context: typer.Context,
    case_ids: Annotated[list[str], typer.Argument(metavar="CASE_ID...")],
    earlier_revisions: Annotated[
        bool, typer.Option("--earlier-revisions", help="Keep the present text: the ticket was redacted at its source.")
    ] = False,
) -> None:
    """Erase cases, and keep any import from bringing them back. Maps and releases stay.

    \b
    Example: backscore forget 44192 44193
    """
    from backscore.cases.erasure import forget_cases

    removed = forget_cases(database_of(context), case_ids, earlier_revisions=earlier_revisions)
    kinds = ("cases", "revisions", "labels", "scores", "answers", "signatures")
    say("Removed " + ", ".join(counted(removed[kind], kind[:-1]) for kind in kinds if kind in removed) + ".")
