"""init."""

from collections.abc import Iterator
from pathlib import Path
from shlex import join
from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli.options import Encoding, Sheet, group
from backscore.cli.output import say

if TYPE_CHECKING:
    from backscore.setup.proposal import Proposal

app = group()


@app.command()
def init(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="An export to take the columns from.")] = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Write a commented backscore.toml.

    \b
    Example: backscore init tickets.csv
    """
    from backscore.cases.columns import FileOptions
    from backscore.setup.proposal import Proposal, propose
    from backscore.setup.template import write_template

    proposal = propose(FileOptions(file, encoding=encoding, sheet=sheet)) if file else Proposal()
    write_template(context.obj, proposal)
    say(f"Wrote {context.obj}. Put your own question in it.")
    if file and not proposal.fields:
        say(
            "No column plainly holds the ticket's text. Export the tickets again with their subject and description, "
            f"or set `fields` to some of: {', '.join(proposal.columns[:30])}."
        )
    elif proposal.obstacle:
        say(*_findings(proposal), f"The file cannot be imported as it is. {proposal.obstacle}")
    else:
        say(*_findings(proposal), "Then:", *(f"  backscore {join(step)}" for step in _steps(proposal, file, encoding)))


def _findings(proposal: "Proposal") -> Iterator[str]:
    cases = proposal.cases
    if proposal.fields:
        yield f"The model will read {' and '.join(map(repr, proposal.fields))}."
    if cases.id:
        yield f"Ticket ids are taken from {cases.id!r}."
    if cases.id_from:
        yield "The file has no ids, so each ticket gets one from its time and text, the same at every import."
    if cases.time == "none":
        yield "No column seems to say when a ticket was created. If one does, name it as `time`."
    elif cases.time:
        yield f"{cases.time!r} seems to say when a ticket was created. If not, change `time`."
    if cases.date_order:
        meant = "3 April" if cases.date_order == "dmy" else "March 4"
        yield f"No date settles whether the day comes first: 03/04 is read as {meant}. If not, change `date_order`."
    if cases.rows == "comments":
        yield "Each row is a comment. Only a ticket's opening message will be read, and never a private note."
    if proposal.encoding:
        yield proposal.encoding


def _steps(proposal: "Proposal", file: Path | None, encoding: str | None) -> Iterator[list[str]]:
    name = str(file or "FILE")
    flags = ["--encoding", encoding] if encoding else []
    sheets = [["--sheet", sheet] for sheet in proposal.sheets] or [[]]
    sample = ["--file", name, *flags, *sheets[0]] if file else ["--text", "Please send my money back."]
    yield ["try", proposal.question, *sample]
    for sheet in sheets:
        yield ["import", name, *flags, *sheet]
    yield ["run", "--until-idle"]
