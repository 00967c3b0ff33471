"""apply."""

import sys
from typing import Annotated

import typer

from backscore.cli.options import group, project_of
from backscore.cli.output import say
from backscore.core.errors import UserError

app = group()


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
    from backscore.setup.apply import apply_plan, migrate, plan_for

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
        ask_to_go_ahead("backscore apply --yes")
    apply_plan(project.database, plan)
    return say("Applied. Running workers follow within seconds.")


def ask_to_go_ahead(command: str) -> None:
    """Where nobody can be asked, it refuses and names the command that does not ask."""
    if not sys.stdin.isatty():
        raise UserError(f"Nothing was changed. Run `{command}` to go ahead.")
    typer.confirm("Go ahead?", abort=True)
