"""forget."""

from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli.applying import ask_to_go_ahead
from backscore.cli.options import database_of, group
from backscore.cli.output import say
from backscore.core.errors import UserError
from backscore.core.wording import counted

if TYPE_CHECKING:
    from backscore.core.database import Database

app = group()


@app.command()
def forget(
    context: typer.Context,
    case_ids: Annotated[list[str] | None, typer.Argument(metavar="CASE_ID...")] = None,
    earlier_revisions: Annotated[
        bool, typer.Option("--earlier-revisions", help="Keep the present text: the ticket was redacted at its source.")
    ] = False,
    deleted_at_source: Annotated[
        bool, typer.Option("--deleted-at-source", help="Let an unusually large erasure by `deleted_when` go ahead.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="With --deleted-at-source, do not ask.")] = False,
) -> None:
    """Erase cases, and keep any import from bringing them back. Maps and releases stay.

    \b
    Example: backscore forget 44192 44193
    """
    from backscore.cases.erasure import forget_cases

    if deleted_at_source and not (case_ids or earlier_revisions):
        return _erase_what_is_held(database_of(context), yes=yes)
    if deleted_at_source or not case_ids:
        raise UserError("Name the cases, as in `backscore forget 44192`, or pass --deleted-at-source by itself.")
    removed = forget_cases(database_of(context), case_ids, earlier_revisions=earlier_revisions)
    if earlier_revisions and not removed["revisions"]:
        return say("No earlier text is stored. Import or submit the redacted text first, then run this again.")
    kinds = ("cases", "revisions", "labels", "scores", "answers")
    return say("Removed " + ", ".join(counted(removed[kind], kind[:-1]) for kind in kinds if kind in removed) + ".")


def _erase_what_is_held(database: "Database", *, yes: bool) -> None:
    from backscore.cases.following.passes import sweep_now

    if not (held := sweep_now(database).held):
        return say("No erasure is waiting.")
    say(f"`deleted_when` matches {counted(held, 'case')}. They will be erased, with their history and their labels.")
    if not yes:
        ask_to_go_ahead("backscore forget --deleted-at-source --yes")
    erasures = sweep_now(database, agreed_erasures=held)
    if erasures.held:
        raise UserError(f"It now matches {erasures.held:,}, so nothing was erased. Check the table and try again.")
    return say(f"Erased {counted(erasures.done, 'case')}.")
