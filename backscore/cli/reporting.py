"""report."""

from pathlib import Path
from typing import Annotated

import typer

from backscore.cli.options import QuestionOrAll, database_of, group
from backscore.cli.output import say
from backscore.core.errors import UserError

app = group()


@app.command()
def report(
    context: typer.Context,
    question: QuestionOrAll = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="An .html file, or - for standard output.")] = Path(
        "backscore-report.html"
    ),
) -> None:
    """Write one self-contained HTML page for someone who will not open a terminal.

    \b
    Example: backscore report -o report.html
    """
    from backscore.cases.files.writing import STANDARD_OUTPUT
    from backscore.report.page import write_report

    to_file = output != STANDARD_OUTPUT
    if to_file and output.suffix.lower() not in (".html", ".htm"):
        raise UserError(f"The report is a web page, and would replace {output}. End the name in .html.")
    write_report(database_of(context), question, output)
    if to_file:
        say(f"Wrote {output}.")
