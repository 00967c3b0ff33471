"""status."""

from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli.options import AsJson, group, project_of
from backscore.cli.output import say, say_json, say_table
from backscore.core.wording import counted, duration

if TYPE_CHECKING:
    from backscore.runtime.project import Project
    from backscore.runtime.status import Status

app = group()


@app.command()
def status(
    context: typer.Context,
    as_json: AsJson = False,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 when a row of the view `health` is not ok.")
    ] = False,
) -> None:
    """Show progress, time left, servers, maps, and why anything waits.

    \b
    Example: backscore status --check
    """
    found = status_of(project_of(context))
    if as_json:
        say_json(found)
    else:
        show_status(found, with_health=True)
    if check and not found.ok:
        raise typer.Exit(1)


def status_of(project: "Project") -> "Status":
    from backscore.runtime.status import read_status

    with project.ready_database().connect() as sql:
        return read_status(sql)


def show_status(found: "Status", *, with_health: bool) -> None:
    say_table(
        ["question", "scored", "pending", "failed", "serving"],
        [
            (q.question, q.scored, q.pending, q.failed, (q.map_id or "the raw score") + " (pinned)" * q.pinned)
            for q in found.questions
        ],
    )
    notes = ["The scores are synthetic: they come from a stand-in, not from Ardana."] * found.synthetic
    if found.seconds_left and not found.paused:
        notes.append(f"Up to {duration(found.seconds_left)} of scoring are left.")
    for q in found.questions:
        facts = (
            (q.changing_contract, "the old contract serves until the new one's first refit."),
            (q.before_since, f"{counted(q.before_since, 'case')} from before `since` wait."),
            (
                q.failed,
                f"{q.failed:,} failed, most often: {q.commonest_failure} See backscore.failures and `backscore retry`.",
            ),
            (q.last_refit, f"last refit: {q.last_refit}"),
            (q.refit_waits_for, f"the next refit waits for {q.refit_waits_for}."),
        )
        notes += [f"{q.question}: {fact}" for holds, fact in facts if holds]
    say("", *notes)
    if with_health:
        say("")
        say_table(
            ["", "what", "state", "why"],
            [
                (
                    "ok" if c.ok else "PROBLEM",
                    c.component if c.component == c.name else f"{c.component}: {c.name}",
                    c.state,
                    c.reason or "",
                )
                for c in found.health
            ],
        )
    elif problems := [
        f"{c.name}: {c.reason}" for c in found.health if c.component in ("server", "source") and c.reason
    ]:
        say(*problems)
