"""run, worker, scheduler, pause, resume and retry."""

import socket
from typing import TYPE_CHECKING, Annotated

import typer

from backscore.cli.options import QuestionOrAll, database_of, group, project_of
from backscore.cli.output import complain, progress_bar, say
from backscore.cli.status import show_status, status_of
from backscore.core.errors import UserError
from backscore.core.wording import counted

if TYPE_CHECKING:
    from backscore.runtime.project import Project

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
        show_status(status_of(project), with_health=False)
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
        return _check_heartbeat(context, "tick")
    return _supervise(project_of(context), log_json, worker=False, scheduler=True, processes=None)


def _check_heartbeat(context: typer.Context, role: str) -> None:
    if not database_of(context).value("processes.alive_on_host", role=role, host=f"{socket.gethostname()}:"):
        raise UserError(f"No {role} process on this host has a fresh heartbeat. See its log, or start it.")


def _supervise(project: "Project", log_json: bool, *, worker: bool, scheduler: bool, processes: int | None) -> None:
    from backscore.core.logs import LogFormat, start_logging
    from backscore.runtime.supervisor import Supervisor

    style: LogFormat = "json" if log_json else "text"
    start_logging("supervisor", style)
    with Supervisor(project, style, worker=worker, scheduler=scheduler, processes=processes) as supervisor:
        supervisor.run_until_signalled()


@app.command()
def pause(
    context: typer.Context, backlog: Annotated[bool, typer.Option("--backlog", help="Go on scoring new cases.")] = False
) -> None:
    """Stop asking Ardana, to lend the server to others.

    \b
    Example: backscore pause --backlog
    """
    with database_of(context).connect() as sql:
        sql.run("scoring.pause", what="backlog" if backlog else "all")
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
        sql.run("scoring.resume")
    say("Resumed.")


@app.command()
def retry(context: typer.Context, question: QuestionOrAll = None) -> None:
    """Queue failed cases again.

    \b
    Example: backscore retry
    """
    from backscore.core.contracts import chosen_contracts

    with database_of(context).connect() as sql:
        for contract in chosen_contracts(sql, question):
            queued = sql.value("scoring.retry", key=contract.question_key)
            say(f"{contract.terms.question}: queued {counted(queued, 'failed case')} again.")
