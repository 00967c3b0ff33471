"""status."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli.options import AsJson, group, project_of
from backscore.cli.output import say, say_json, say_table
from backscore.core.wording import counted, duration

if TYPE_CHECKING:
    from backscore.runtime.project import Project
    from backscore.runtime.status import Check, Status

app = group()

_INDENT = " " * 9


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
            (q.changing_contract, "the earlier wording or model serves until the new one's first refit."),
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
    # After a run, only what the run leaves for a person to see to.
    checks = [check for check in found.health if with_health or (check.reason and not check.is_about_processes)]
    if checks:
        say("", *_health_lines(checks, is_shut_down=with_health and found.is_shut_down))


def _health_lines(checks: list["Check"], *, is_shut_down: bool) -> Iterator[str]:
    """A line for each row of `health`, problems first, with its advice beneath it."""
    rows: list[tuple[str, str, str, str | None]] = []
    for check in checks:
        name = check.component if check.component == check.name else f"{check.component}: {check.name}"
        if is_shut_down and check.is_about_processes:
            rows.append(("-", name, "not running", None))
        elif is_shut_down and check.is_about_waiting:
            rows.append(("-", name, "waits for the next run", None))
        else:
            rows.append(("ok" if check.ok else "PROBLEM", name, check.state, check.reason))
    width = min(max(len(name) for _, name, _, _ in rows), 40)
    for mark, name, state, advice in sorted(rows, key=lambda row: ("PROBLEM", "-", "ok").index(row[0])):
        yield f"{mark:{len(_INDENT)}}{name:{width}}  {state}"
        yield from _beneath(advice or "")
    if is_shut_down:
        yield from ("", "Backscore is not running, so new tickets get no scores. `backscore run` starts it.")


def _beneath(advice: str) -> list[str]:
    """Wrapped only for a terminal, so that a script finds each sentence on one line."""
    columns = max(shutil.get_terminal_size().columns, 40) if sys.stdout.isatty() else sys.maxsize
    return textwrap.wrap(advice, columns, initial_indent=_INDENT, subsequent_indent=_INDENT, break_on_hyphens=False)
