"""run, worker, scheduler, status, pause, resume and retry."""

import socket
from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli.options import AsJson, database_of, group, project_of
from backscore.cli.output import complain, counted, duration, progress_bar, say, say_json, say_table
from backscore.core.errors import UserError

if TYPE_CHECKING:
    from backscore.runtime.project import Project
    from backscore.runtime.status import Status

app = group()

LogJson = Annotated[bool, typer.Option("--log-json", envvar="BACKSCORE_LOG_JSON", help="Log one JSON object a line.")]
Check = Annotated[bool, typer.Option("--check", help="Start nothing; exit with 1 unless one is alive on this host.")]
Processes = Annotated[
    int | None, typer.Option(min=1, max=256, help="Scoring processes. The default is one for each slot of each server.")
]


@app.command()
def run(
    context: typer.Context,
    until_idle: Annotated[
        bool, typer.Option("--until-idle", help="Show progress, and exit when nothing is left to score or refit.")
    ] = False,
    processes: Processes = None,
    log_json: LogJson = False,
) -> None:
    """Apply the settings, then run the worker and the scheduler together.

    \b
    Example: backscore run --until-idle
    """
    from backscore.setup.apply import apply_unless_a_contract_changes

    project = project_of(context)
    with project.database.connect() as sql:
        goes_by_stored = sql.is_set_up() and not project.config.exists()
    if not goes_by_stored:
        _ = project.file_settings(), project.redis_url  # either may be refused, which must come before any change
        for line in apply_unless_a_contract_changes(project.database, project.file_settings()).describe():
            say(line)
    if until_idle:
        finish_backlog(project, processes, log_json=log_json)
        show_status(_read_status(project), with_health=False)
    else:
        _supervise(project, log_json, worker=True, scheduler=True, processes=processes)


def finish_backlog(project: "Project", processes: int | None = None, *, log_json: bool = False) -> None:
    from backscore.core.logs import LogFormat, start_logging
    from backscore.runtime.supervisor import Supervisor
    from backscore.runtime.until_idle import run_until_idle

    style: LogFormat = "json" if log_json else "quiet"
    start_logging("supervisor", style)
    supervisor = Supervisor(project, style, worker=True, scheduler=True, processes=processes)
    with progress_bar("Scoring") as update:
        run_until_idle(project.database, supervisor, update, lambda problem: complain(f"Still trying. {problem}"))
    if supervisor.signalled:
        say("Stopped. What was scored is kept, and the next run goes on from there.")
        raise typer.Exit(128 + supervisor.signalled)


@app.command()
def worker(
    context: typer.Context, processes: Processes = None, log_json: LogJson = False, check: Check = False
) -> None:
    """Score cases. Run as many as you like, on any machine.

    \b
    Example: backscore worker --processes 4
    """
    if check:
        return _check_heartbeat(context, "scoring")
    return _supervise(project_of(context), log_json, worker=True, scheduler=False, processes=processes)


@app.command()
def scheduler(context: typer.Context, log_json: LogJson = False, check: Check = False) -> None:
    """Wake the workers, refit maps and follow the source. One is enough, and two do no harm.

    \b
    Example: backscore scheduler --log-json
    """
    if check:
        return _check_heartbeat(context, "clock")
    return _supervise(project_of(context), log_json, worker=False, scheduler=True, processes=None)


def _check_heartbeat(context: typer.Context, role: str) -> None:
    if not database_of(context).value(
        "select exists (select from backscore.live_process where role = %(role)s and starts_with(name, %(host)s))",
        role=role,
        host=f"{socket.gethostname()}:",
    ):
        raise UserError(f"No {role} process on this host has a fresh heartbeat. See its log, or start it.")


def _supervise(project: "Project", log_json: bool, *, worker: bool, scheduler: bool, processes: int | None) -> None:
    from backscore.core.logs import LogFormat, start_logging
    from backscore.runtime.supervisor import Supervisor

    style: LogFormat = "json" if log_json else "text"
    start_logging("supervisor", style)
    with Supervisor(project, style, worker=worker, scheduler=scheduler, processes=processes) as supervisor:
        supervisor.run_until_signalled()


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
    found = _read_status(project_of(context))
    if as_json:
        say_json(found)
    else:
        show_status(found, with_health=True)
    if check and not found.ok:
        raise typer.Exit(1)


def _read_status(project: "Project") -> "Status":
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


@app.command()
def pause(
    context: typer.Context,
    backlog: Annotated[bool, typer.Option("--backlog", help="Go on scoring new cases.")] = False,
) -> None:
    """Stop asking Ardana, to lend the server to others.

    \b
    Example: backscore pause --backlog
    """
    with database_of(context).connect() as sql:
        sql.run("update backscore.installation set paused = %(what)s", what="backlog" if backlog else "all")
    say(
        ("The backlog is paused; new cases are still scored." if backlog else "Paused.")
        + " `backscore resume` goes on."
    )


@app.command()
def resume(context: typer.Context) -> None:
    """Go on after a pause.

    \b
    Example: backscore resume
    """
    with database_of(context).connect() as sql:
        sql.run("update backscore.installation set paused = null")
    say("Resumed.")


@app.command()
def retry(
    context: typer.Context,
    question: Annotated[str | None, typer.Argument(metavar="[QUESTION]", help="The default is all of them.")] = None,
) -> None:
    """Queue failed cases again.

    \b
    Example: backscore retry
    """
    from backscore.core.contracts import chosen_contracts

    with database_of(context).connect() as sql:
        for contract in chosen_contracts(sql, question):
            queued = sql.value("select backscore.retry_failures(%(key)s)", key=contract.question_key)
            say(f"{contract.terms.question}: queued {counted(queued, 'failed case')} again.")
