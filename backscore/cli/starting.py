"""init, apply and demo."""

import sys
from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from backscore.cli.options import Encoding, group, project_of
from backscore.cli.output import say
from backscore.core.errors import UserError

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


@app.command()
def apply(
    context: typer.Context,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would happen.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask before scoring again.")] = False,
    keep_labels: Annotated[
        bool, typer.Option("--keep-labels", help="The label rule or options changed only in their wording.")
    ] = False,
) -> None:
    """Migrate the database, store the settings, and say what will be scored again.

    \b
    Example: backscore apply --dry-run
    """
    from backscore.setup.apply import carry_out, migrate, plan_for

    project = project_of(context)
    settings = project.file_settings()
    with project.database.connect() as sql:
        was_set_up = sql.is_set_up()
    if dry_run and was_set_up:
        project.database.check_schema()
    elif not dry_run and migrate(project.database) and was_set_up:
        say("Upgraded the database.")
    plan = plan_for(project.database, settings, look=True, keep_labels=keep_labels)
    if lines := plan.describe():
        say(*lines)
    if keep_labels and not any(question.changes for question in plan.questions):
        say(
            "--keep-labels works only together with the change. For labels that are already set aside, "
            "put the earlier wording back, apply, then apply the new one with --keep-labels."
        )
    if not plan.differs:
        return say("The stored settings are up to date.")
    if dry_run:
        return say("This was a dry run: nothing was changed.")
    if not yes and plan.needs_consent:
        if not sys.stdin.isatty():
            raise UserError("Nothing was changed. Run `backscore apply --yes` to go ahead.")
        typer.confirm("Go ahead?", abort=True)
    with project.database.transaction() as sql:
        carry_out(sql, plan)
    return say("Applied. Running workers follow within seconds.")


@app.command()
def demo(
    ardana: Annotated[str | None, typer.Option(metavar="URL", help="A real server, instead of the stand-in.")] = None,
    folder: Annotated[Path, typer.Option(help="Where its files go.")] = Path("backscore-demo"),
    cases: Annotated[
        int | None, typer.Option(min=500, max=1_000_000, help="The default is 4,000, or 600 with --ardana.")
    ] = None,
) -> None:
    """Score, calibrate and report on generated tickets, in a folder and database of its own.

    \b
    Example: backscore demo --ardana http://127.0.0.1:8000
    """
    from backscore.cli.demo import run_demo

    run_demo(folder, ardana, cases or (600 if ardana else 4000))
