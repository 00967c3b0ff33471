"""init."""

from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from backscore.cli.options import Encoding, group
from backscore.cli.output import say

app = group()


@app.command()
def init(
    context: typer.Context,
    file: Annotated[Path | None, typer.Argument(metavar="[FILE]", help="An export to take the columns from.")] = None,
    encoding: Encoding = None,
) -> None:
    """Write a commented backscore.toml.

    \b
    Example: backscore init tickets.csv
    """
    from backscore.cases.files.guess import guess_columns
    from backscore.cases.files.table import open_table
    from backscore.setup.template import write_template

    guess = None
    if file:
        with open_table(file, encoding=encoding) as table:
            guess = guess_columns(table)
    write_template(context.obj, guess)
    say(f"Wrote {context.obj}. Put your own question in it.")
    if guess and guess.text:
        say(f"The model will read {' and '.join(map(repr, guess.text))}.")
    elif guess:
        say(f"No column plainly holds the ticket's text. Set `fields` to some of: {', '.join(table.columns[:30])}.")
    name = quote(str(file or "FILE"))
    trial = f"--file {name}" if file else '--text "Please send my money back."'
    say("Then:", f"  backscore try refund {trial}", f"  backscore import {name}", "  backscore run --until-idle")
