"""labels sample, conflicts, export, sources and retract."""

from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from backscore.cli.options import AsJson, Format, Question, database_of, group
from backscore.cli.output import complain, say, say_json, say_table
from backscore.core.errors import UserError
from backscore.core.wording import counted, share, shortened

app = group()
labels = group("Get labels made, check them, or take them back.\n\n\b\nExample: backscore labels sample")
app.add_typer(labels, name="labels")

Day = Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="A day, which counts too.")]

_CONFLICTS_SHOWN = 50


def _voice(output: Path | None) -> Callable[[str], None]:
    """Messages must stay out of a file that goes to standard output."""
    return complain if str(output) == "-" else say


@labels.command()
def sample(
    context: typer.Context,
    question: Question = None,
    count: Annotated[int, typer.Option("--count", "-n", min=1, max=20_000, help="How many cases.")] = 200,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="An .xlsx or .csv file, or -. The default is labels-QUESTION.xlsx."),
    ] = None,
    format: Format = None,
    since: Day = None,
    until: Day = None,
    where: Annotated[list[str] | None, typer.Option(metavar="ATTRIBUTE=VALUE", help="Only this segment.")] = None,
) -> None:
    """Write a sheet of the unlabelled cases that teach the most, for a person to label.

    \b
    Example: backscore labels sample refund -n 300
    """
    from backscore.core.contracts import present_contract
    from backscore.labels.draws import frame_of
    from backscore.labels.sheets import Destination, write_sample
    from backscore.maps.outlook import outlook

    with database_of(context).transaction() as sql:
        contract = present_contract(sql, question)
        terms = contract.terms
        frame = frame_of(sql, since and since.date(), until and until.date(), where or [])
        output = output or Path(f"labels-{terms.question}.xlsx")
        written = write_sample(sql, contract, count, frame, Destination(output, format))
        ahead = outlook(sql, contract, written) if frame.is_everything else None
    name = "FILE" if str(output) == "-" else output
    answers = shortened(", ".join(terms.truths), 300)
    lines = [
        f"Wrote {counted(written, 'case')} to {'standard output' if name == 'FILE' else name}.",
        "No more are left, other than near-duplicates of these." * (written < count),
        ahead.sentence() if ahead else "",
        f"Fill in the column {terms.question!r} with one of {answers}; a blank is no label.",
        "Work from the top down. You may stop anywhere, but do not skip the hard ones.",
        f"The label rule: {terms.label_rule}" * (terms.label_rule != "unstated"),
        f"Then: backscore import {name}",
    ]
    _voice(output)("\n".join(filter(None, lines)))


@labels.command()
def conflicts(
    context: typer.Context,
    question: Question = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write them as a sheet to settle: .xlsx, .csv or -.")
    ] = None,
    format: Format = None,
    as_json: AsJson = False,
) -> None:
    """List the cases on which labellers disagree, and say how often they agree.

    \b
    Example: backscore labels conflicts refund -o settle.xlsx
    """
    from backscore.core.contracts import present_contract
    from backscore.labels.conflicts import agreement, find_conflicts, write_conflicts
    from backscore.labels.sheets import Destination
    from backscore.maps.due import assess

    with database_of(context).transaction() as sql:
        contract = present_contract(sql, question)
        found, figure = find_conflicts(sql, contract, assess(sql, contract).visible), agreement(sql, contract)
        if output and found:
            write_conflicts(sql, contract, found, Destination(output, format))
    if as_json:
        rows = [{"case_id": each.case_id, "counts_now": each.counts_now, "said": dict(each.said)} for each in found]
        return say_json({"agreed": figure.agreed, "compared": figure.compared, "conflicts": rows})
    tell = _voice(output)
    if not figure.compared and not found:
        return tell("No case has labels from two labellers, so there is nothing to compare.")
    if found and not output:
        say_table(
            ["case", "counts now", "who said what"],
            [
                (shortened(c.case_id, 40), c.counts_now or "(locked)", shortened(c.summary))
                for c in found[:_CONFLICTS_SHOWN]
            ],
        )
    agreed = share(figure.agreed / figure.compared if figure.compared else None)
    tell(f"Labellers agree on {figure.agreed:,} of the {counted(figure.compared, 'case')} labelled twice ({agreed}).")
    if not found:
        return tell("No conflict is left to settle.")
    if output:
        return tell(f"Wrote {counted(len(found), 'conflict')} to {output}. Fill in the right labels, then import it.")
    return tell(f"To settle the {counted(len(found), 'conflict')}, write a sheet with -o settle.xlsx.")


@labels.command()
def export(
    context: typer.Context,
    question: Question = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", help="A .csv, .jsonl or .xlsx file. The default is standard output."),
    ] = None,
    format: Format = None,
    include_locked: Annotated[
        bool, typer.Option("--include-locked", help="Also those kept for a release, which they can then never enter.")
    ] = False,
    for_finetuning: Annotated[
        bool,
        typer.Option("--for-finetuning", help="Write examples for `ardana finetune`, by default to finetune.jsonl."),
    ] = False,
) -> None:
    """Write the labels that count, with who gave each and how its case was picked.

    \b
    Example: backscore labels export refund -o labels.csv
    """
    from backscore.core.contracts import present_contract
    from backscore.labels.sheets import Destination, export_labels
    from backscore.maps.due import assess

    database = database_of(context)
    if for_finetuning:
        from backscore.maps.finetuning import export_for_finetuning

        if include_locked or format not in (None, "jsonl"):
            raise UserError("--for-finetuning writes JSON Lines, and never a locked label. Leave out the other option.")
        return complain(export_for_finetuning(database, question, output or Path("finetune.jsonl")))
    output = output or Path("-")
    with database.connect() as sql:
        contract = present_contract(sql, question)
    with database.question_lock(contract.question_key) as sql:
        labelled = assess(sql, contract)
        cases = labelled.cases if include_locked else labelled.visible
        written = export_labels(sql, contract, cases, Destination(output, format))
    locked = len(labelled.cases) - len(cases)
    rest = f" {locked:,} more are locked for a release. --include-locked writes them too, and opens them."
    return _voice(output)(f"Wrote {counted(written, 'label')}." + rest * bool(locked))


@labels.command()
def sources(context: typer.Context) -> None:
    """List where labels came from.

    \b
    Example: backscore labels sources
    """
    from backscore.labels.sources import label_sources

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
    from backscore.labels.sources import retract

    if (source is None) == (import_number is None):
        raise UserError("Name either a source or --import NUMBER. `backscore labels sources` lists both.")
    with database_of(context).connect() as sql:
        retracted = retract(sql, source, import_number)
    say(f"Retracted {counted(retracted, 'label')}. `backscore refit` fits a map without them now.")
