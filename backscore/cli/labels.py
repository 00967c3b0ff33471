"""labels sample, sources and retract."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli.options import Question, database_of, group
from backscore.cli.output import say, say_table
from backscore.core.errors import UserError
from backscore.core.wording import counted

if TYPE_CHECKING:
    pass

app = group()
labels = group("Get labels made, or take them back.\n\n\b\nExample: backscore labels sample")
app.add_typer(labels, name="labels")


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
