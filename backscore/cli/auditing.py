"""audit: finding columns that give the label away."""

from pathlib import Path
from typing import Annotated

import typer

from backscore.cli.options import (
    DateOrder,
    Encoding,
    IdColumn,
    LabelColumns,
    Question,
    Sheet,
    TimeColumn,
    group,
    label_columns,
    project_of,
)
from backscore.cli.output import say, say_table
from backscore.core.wording import share

app = group()


@app.command()
def audit(
    context: typer.Context,
    question: Question = None,
    file: Annotated[Path | None, typer.Option(help="Audit every column of this export, without importing it.")] = None,
    id: IdColumn = None,
    time: TimeColumn = None,
    label: LabelColumns = None,
    date_order: DateOrder = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Find columns that give the label away.

    A note written after resolution is one: old tickets have it, and new ones do not.

    \b
    Example: backscore audit refund --file tickets.csv --label refund=reason
    """
    from backscore.cases.columns import FileOptions
    from backscore.maps.auditing import audit_database, audit_file
    from backscore.setup.intake import intake

    project = project_of(context)
    if question and not file and "." in question:  # no question's name has a dot
        file, question = Path(question), None
    if file:
        labels = label_columns(label)
        only = next(iter(labels)) if len(labels) == 1 else None
        reading = FileOptions(file, id, time, labels, None, date_order, encoding, sheet=sheet)
        with intake(project.database, project.config, reading) as (sql, source):
            contract, audits = audit_file(sql, source, question or only)
    else:
        contract, audits = audit_database(project.ready_database(), question)
    say(f"How well each column alone predicts {contract.terms.question}, on later cases before the cutoff:")
    say_table(
        ["column", "AUC", "filled when labelled", "filled in newest", "finding"],
        [(a.column, a.auc, share(a.filled_labelled), share(a.filled_newest), a.finding) for a in audits],
    )
    flagged = [f"{each.column}: {each.explanation}" for each in audits if each.finding != "clear"]
    say("", *flagged or ["No column gives the label away."])
    if all(each.filled_newest is None for each in audits):
        say("There are no unlabelled cases, so a column that is filled in only after resolution cannot be told apart.")
    elif any(each.finding == "leak" for each in audits):
        say("A leak among the question's `fields` holds back its maps. Take it out, or list it in `known_at_intake`.")
