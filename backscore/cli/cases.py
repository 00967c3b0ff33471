"""import, export, forget and labels."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli import options
from backscore.cli.options import Question, database_of, group, project_of
from backscore.cli.output import counted, progress_bar, say, say_table, shortened
from backscore.core.errors import UserError

if TYPE_CHECKING:
    from backscore.cases.importing import Imported

app = group()
labels = group("Get labels made, or take them back.\n\n\b\nExample: backscore labels sample")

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
    from backscore.cases.importing import import_file

    reading = FileOptions(file, id, time, options.label_columns(label), label_time, date_order, encoding, corrections)
    with progress_bar("Importing", counts=False) as update:
        result = import_file(project_of(context), reading, dry_run=dry_run, on_progress=lambda done: update(done, 1))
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


@labels.command()
def sample(
    context: typer.Context,
    question: Question = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, max=20_000, help="How many cases.")] = 200,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="An .xlsx or .csv file. The default is labels-QUESTION.xlsx.")
    ] = None,
) -> None:
    """Write a random sample of distinct unlabelled cases, without scores, for a person to label.

    \b
    Example: backscore labels sample refund -n 300
    """
    from backscore.core.contracts import present_contract
    from backscore.labels.sheets import write_sample

    with database_of(context).connect() as sql:
        contract = present_contract(sql, question)
        name = contract.terms.question
        output = output or Path(f"labels-{name}.xlsx")
        written = write_sample(sql, contract, count, output)
    say(
        f"Wrote {counted(written, 'case')} to {output}.",
        f"Fill in the column {name!r} with {' or '.join(contract.terms.truths)}; a blank is no label.",
        *[f"The label rule: {contract.terms.label_rule}"] * (contract.terms.label_rule != "unstated"),
        f"Then: backscore import {output}",
    )


@labels.command()
def sources(context: typer.Context) -> None:
    """List where labels came from.

    \b
    Example: backscore labels sources
    """
    from backscore.labels.sheets import label_sources

    with database_of(context).connect() as sql:
        rows = [(*row[:4], f"{row.last:%Y-%m-%d %H:%M}") for row in label_sources(sql)]
    say_table(["source", "import", "question", "labels", "last"], rows)


@labels.command()
def retract(
    context: typer.Context,
    source: Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="A file's or table's name, or sql.")] = None,
    import_number: Annotated[
        int | None, typer.Option("--import", min=1, max=2**31 - 1, help="One import's number.")
    ] = None,
) -> None:
    """Withdraw one source's or one import's labels. What others said about those cases counts again.

    \b
    Example: backscore labels retract labels-refund.xlsx
    """
    from backscore.labels.sheets import retract

    if (source is None) == (import_number is None):
        raise UserError("Name either a source or --import NUMBER. `backscore labels sources` lists both.")
    with database_of(context).connect() as sql:
        retracted = retract(sql, source, import_number)
    say(f"Retracted {counted(retracted, 'label')}. `backscore refit` fits a map without them now.")
