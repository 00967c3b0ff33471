"""import and export."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli import options
from backscore.cli.options import database_of, group, project_of
from backscore.cli.output import progress_bar, say, say_table
from backscore.core.wording import counted, shortened

if TYPE_CHECKING:
    from backscore.cases.importing import ImportSummary

app = group()

_SPELLINGS_SHOWN = 20


@app.command("import")
def import_(
    context: typer.Context,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="CSV, JSON, a workbook or a mailbox; - is standard input.")
    ],
    id: options.IdColumn = None,
    time: options.TimeColumn = None,
    label: options.LabelColumns = None,
    label_time: Annotated[str | None, typer.Option(metavar="COL", help="The column of label times.")] = None,
    labeled_by: Annotated[str | None, typer.Option(metavar="NAME", help="Who gave the file's labels.")] = None,
    id_prefix: Annotated[
        str, typer.Option(metavar="P", help="Put before each id, to keep a second help desk's tickets apart.")
    ] = "",
    sheet: options.Sheet = None,
    date_order: options.DateOrder = None,
    encoding: options.Encoding = None,
    corrections: Annotated[
        bool, typer.Option("--corrections", help="The text imported before was a mistake: fit maps on this file's.")
    ] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show how the file would be read.")] = False,
) -> None:
    """Add or update cases and labels, all or nothing. A file of ids and labels labels existing cases.

    \b
    Example: backscore import tickets.csv --label refund=reason
    """
    from backscore.cases.columns import FileOptions
    from backscore.setup.intake import import_file

    reading = FileOptions(
        file,
        id,
        time,
        options.label_columns(label),
        label_time,
        date_order,
        encoding,
        corrections,
        sheet,
        id_prefix,
        labeled_by,
    )
    project = project_of(context)
    with progress_bar("Importing", counts=False) as update:
        result = import_file(
            project.database, project.config, reading, dry_run=dry_run, on_progress=lambda done: update(done, 1)
        )
    show_import(result, dry_run)


def show_import(summary: "ImportSummary", dry_run: bool) -> None:
    from backscore.cases.summary import describe_cases, describe_labels

    say(*describe_cases(summary, dry_run=dry_run))
    for question in summary.labels:
        say(*describe_labels(summary, question, dry_run=dry_run))
        if dry_run:
            _show_spellings(summary, question)
    for note in [*summary.notes, *["This was a dry run: nothing was changed."] * dry_run]:
        say(note)


def _show_spellings(summary: "ImportSummary", question: str) -> None:
    rows = [
        (repr(shortened(each.spelled, 60)), each.meaning or "no label", each.rows)
        for each in summary.spellings
        if each.question == question
    ]
    say_table(["spelled", "read as", "rows"], rows[:_SPELLINGS_SHOWN])
    if len(rows) > _SPELLINGS_SHOWN:
        say(f"and {counted(len(rows) - _SPELLINGS_SHOWN, 'rarer spelling')}.")


@app.command()
def export(
    context: typer.Context,
    question: options.QuestionOrAll = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A .csv, .jsonl or .xlsx file; - is standard output.")
    ] = Path("-"),
    format: options.Format = None,
) -> None:
    """Write the view `scores` as a file that is safe to open in a spreadsheet.

    \b
    Example: backscore export -o scores.csv
    """
    from backscore.cases.export import export_scores
    from backscore.cases.files.writing import STANDARD_OUTPUT

    written = export_scores(database_of(context), question, output, format)
    if output != STANDARD_OUTPUT:
        say(f"Wrote {counted(written, 'row')} to {output}.")
