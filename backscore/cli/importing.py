"""import and export."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli import options
from backscore.cli.options import database_of, group, project_of
from backscore.cli.output import progress_bar, say, say_table
from backscore.core.wording import counted, shortened

if TYPE_CHECKING:
    from backscore.cases.importing import Imported

app = group()

_SPELLINGS_SHOWN = 20


@app.command("import")
def import_(
    context: typer.Context,
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="CSV, TSV, JSON, JSON Lines or XLSX; - is standard input.")
    ],
    id: options.IdColumn = None,
    time: options.TimeColumn = None,
    label: options.LabelColumns = None,
    label_time: Annotated[str | None, typer.Option(metavar="COL", help="The column of label times.")] = None,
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

    reading = FileOptions(file, id, time, options.label_columns(label), label_time, date_order, encoding, corrections)
    project = project_of(context)
    with progress_bar("Importing", counts=False) as update:
        result = import_file(
            project.database, project.config, reading, dry_run=dry_run, on_progress=lambda done: update(done, 1)
        )
    show_import(result, dry_run)


def show_import(result: "Imported", dry_run: bool) -> None:
    say(result.columns)
    cases = result.cases
    unchanged = result.rows - result.repeated_ids - cases.total()
    summary = f": {cases['added']:,} cases added, {cases['updated']:,} updated, {unchanged:,} unchanged" * bool(cases)
    say(f"Read {counted(result.rows, 'row')}{summary}.")
    if result.repeated_ids:
        say(f"{counted(result.repeated_ids, 'row')} had an id that comes again later. The last row of an id counts.")
    if cases["forgotten"]:
        say(f"{counted(cases['forgotten'], 'forgotten case')} stayed out.")
    for question, recorded in result.labels.items():
        spellings = [each for each in result.spellings if each.question == question]
        meanings: Counter[str] = Counter()
        for each in spellings:
            meanings[each.meaning or "blank"] += each.rows
        number = f" as import {result.number}" if recorded and not dry_run else ""
        found = ", ".join(f"{rows:,} {meaning}" for meaning, rows in meanings.most_common())
        say(f"{question}: {counted(recorded, 'new label')} recorded{number}. The file has {found}.")
        if recorded and (overruled := result.overruled[question]):
            say(f"{question}: the file disagrees with {counted(overruled, 'stored label')}.")
        if dry_run:
            say_table(
                ["spelled", "read as", "rows"],
                [
                    (repr(shortened(s.spelled, 60)), s.meaning or "no label", s.rows)
                    for s in spellings[:_SPELLINGS_SHOWN]
                ],
            )
            if len(spellings) > _SPELLINGS_SHOWN:
                say(f"and {counted(len(spellings) - _SPELLINGS_SHOWN, 'rarer spelling')}.")
    for note in [*result.notes, *["This was a dry run: nothing was changed."] * dry_run]:
        say(note)


@app.command()
def export(
    context: typer.Context,
    question: Annotated[str | None, typer.Argument(metavar="[QUESTION]", help="The default is all of them.")] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .csv, .jsonl or .xlsx file. The default is CSV to standard output."),
    ] = None,
) -> None:
    """Write the view `scores` as a file that is safe to open in a spreadsheet.

    \b
    Example: backscore export -o scores.csv
    """
    from backscore.cases.export import export_scores

    output = None if str(output) == "-" else output
    written = export_scores(database_of(context), question, output)
    if output:
        say(f"Wrote {counted(written, 'row')} to {output}.")
