"""`demo`: the main job from start to end, through the same code as the commands."""

import os
import shutil
import sys
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path
from shlex import quote

from backscore.cases.columns import FileOptions
from backscore.cases.files.writing import write_rows
from backscore.cli.importing import show_import
from backscore.cli.output import say, say_table
from backscore.cli.running import finish_backlog
from backscore.core.database import Database
from backscore.core.errors import UserError
from backscore.demo.server import stand_in
from backscore.demo.tickets import sample_tickets
from backscore.maps.release import release
from backscore.runtime.project import Project
from backscore.setup.intake import import_file
from backscore.setup.template import write_template

_TICKETS = "synthetic-tickets.csv"
_LABELLED_SHARE = 0.75  # the newest tickets have no label yet, as in life


def run_demo(folder: Path, ardana: str | None, count: int) -> None:
    # Always on private servers: generated tickets must not land in the database that the environment names.
    project = Project(folder / "backscore.toml", private=True)
    _clear(project, folder)
    with ExitStack() as running:
        running.callback(project.stop_private_servers)
        url = ardana or running.enter_context(stand_in({"refund": lambda ticket: ticket.refund}))
        write_template(project.config, server=url, attributes=["brand"])
        _write_tickets(folder / _TICKETS, count)
        say(f"1. Importing {count:,} generated tickets, from {folder / _TICKETS}.")
        show_import(
            import_file(
                project.database,
                project.config,
                FileOptions(folder / _TICKETS),
                dry_run=False,
                on_progress=lambda _: None,
            ),
            False,
        )

        scorer = ardana or "a naive Bayes classifier behind a stand-in for Ardana, so the scores are synthetic"
        say("", f"2. Scoring and refitting, through Celery. The answers come from {scorer}.")
        finish_backlog(project)
        _show_map(project.database)

        say("", "4. The newest rows of the view backscore.scores:")
        with project.database.connect() as sql:
            columns = ["case_id", "question", "status", "p_raw", "p_recalibrated", "map_id"]
            say_table(columns, sql.rows("demo.newest_scores"))

        from backscore.report.page import write_report

        write_report(project.database, None, folder / "report.html")
    program = "backscore" if shutil.which("backscore") else quote(os.path.relpath(sys.argv[0]))
    command = f"{program} --config {quote(str(project.config))}"
    if os.environ.get("BACKSCORE_DATABASE_URL"):
        command = f"BACKSCORE_DATABASE_URL= {command}"
    say(
        "",
        f"5. Open {folder / 'report.html'} in a browser. To query the view yourself:",
        f'  psql "$({command} db url)" -c "select * from backscore.scores order by p desc limit 10"',
        f"  {command} db stop",
    )


def _clear(project: Project, folder: Path) -> None:
    """Removes only what an earlier demo wrote."""
    if folder.exists() and any(folder.iterdir()) and not (folder / _TICKETS).exists():
        raise UserError(f"{folder} holds other files. Name an empty or new folder with --folder.")
    project.stop_private_servers()
    shutil.rmtree(folder / ".backscore", ignore_errors=True)
    project.config.unlink(missing_ok=True)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _TICKETS).touch()


def _write_tickets(path: Path, count: int) -> None:
    tickets = sorted(sample_tickets(count, seed=1, end=datetime.now(UTC)), key=lambda ticket: ticket.created_at)
    labelled = int(count * _LABELLED_SHARE)
    rows = (
        (each.id, each.created_at, each.subject, each.body, each.brand, each.refund if place < labelled else None)
        for place, each in enumerate(tickets)
    )
    write_rows(path, ["id", "created_at", "subject", "body", "brand", "refund"], rows)


def _show_map(database: Database) -> None:
    with database.connect() as sql:
        attempt = sql.row("demo.last_refit")
    say(f"{attempt.map_id or 'refund'}: {attempt.outcome}. {attempt.reason}")
    say(
        f"Of {attempt.labelled:,} labelled cases before the cutoff, "
        f"{attempt.duplicates_dropped:,} were near-duplicates and left out."
    )
    if attempt.outcome != "promoted":
        return say("", "3. The raw score serves, so there is no map to release.")
    result, _ = release(database, None)
    say("", f"3. Releasing the map: its one test, on {result.test_count:,} newer cases that nothing has looked at.")
    say_table(
        ["", "raw score", "with the map"],
        [
            ("Brier loss", result.raw_brier, result.mapped_brier),
            ("log loss", result.raw_log_loss, result.mapped_log_loss),
            ("calibration error", result.raw_calibration_error, result.mapped_calibration_error),
        ],
    )
    return say(f"Verdict: {result.verdict}.")
