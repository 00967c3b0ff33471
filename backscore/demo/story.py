"""`demo`: the main job from start to end, through the commands that a user would type."""

import os
import random
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from shlex import quote
from typing import Any

import tomlkit

from backscore.cases.files.writing import write_rows
from backscore.core.errors import UserError
from backscore.demo.emails import as_email
from backscore.demo.server import stand_in
from backscore.demo.tickets import sample_tickets
from backscore.runtime.project import Project
from backscore.setup.template import write_template

_TICKETS = "synthetic-tickets.csv"
_WEEKS = 8
_LABELLED_WEEKS = 5  # the newest tickets have no label yet, as in life
_LABELLED_SHARE = 0.3
_WAVE = 2.5  # times the usual number of refund requests


def run_demo(
    folder: Path, ardana: str | None, count: int, command: Callable[..., None], say: Callable[..., None]
) -> None:
    """`command` runs one of Backscore's commands on the settings in `folder`."""
    # Always on private servers: generated tickets must not land in the database that the environment names.
    unset = [name for name in ("BACKSCORE_DATABASE_URL", "BACKSCORE_REDIS_URL") if os.environ.pop(name, None)]
    project = Project(folder / "backscore.toml")

    def step(heading: str, *arguments: str) -> None:
        say("", heading, f"$ backscore {' '.join(map(quote, arguments))}")
        command(*arguments)

    _clear(project, folder)
    with ExitStack() as running:
        running.callback(project.stop_private_servers)
        url = ardana or running.enter_context(stand_in({"refund": lambda ticket: ticket.refund}))
        _write_settings(project.config, url)
        wave = _write_tickets(folder / _TICKETS, count)
        say(
            f"This demo asks of {count:,} generated emails: does the customer ask for a refund?",
            f"Some older ones have a label. A wave of refund requests is planted in the week of {wave:%Y-%m-%d}.",
            f"The answers come from {ardana or 'a naive Bayes classifier that stands in for Ardana'}.",
        )
        step("1. Import the export.", "import", str(folder / _TICKETS))
        step("2. Score every ticket, and learn from the labels what the scores are worth.", "run", "--until-idle")
        step("3. Count the refund requests.", "count")
        step("4. Test the probabilities once, on newer labels that were kept back.", "release")
        step("5. Write the report.", "report", "-o", str(folder / "report.html"))

    program = "backscore" if shutil.which("backscore") else quote(os.path.relpath(sys.argv[0]))
    again = " ".join([*(f"{name}=" for name in unset), program, "--config", quote(str(project.config))])
    say(
        "",
        f"Open {folder / 'report.html'} in a browser. To label tickets yourself, follow the link that this prints:",
        f"  {again} serve",
        "When you are done:",
        f"  {again} db stop",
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


def _write_settings(path: Path, server: str) -> None:
    write_template(path, server=server, attributes=["brand"])
    settings = tomlkit.parse(path.read_text(encoding="utf-8"))
    question: Any = settings["questions"]
    question["refund"].update(learn=True, act={"precision": 0.9})
    path.write_text(tomlkit.dumps(settings), encoding="utf-8")


def _write_tickets(path: Path, count: int) -> datetime:
    """Whole weeks, up to last Sunday. Returns the start of the week with the wave, which is the last but one."""
    today, week, chance = datetime.now(UTC).date(), timedelta(weeks=1), random.Random(1)
    end = datetime.combine(today - timedelta(days=today.weekday()), time(), UTC)
    # Tickets of the usual kind for one and a half more weeks hold as many more refund requests as the wave needs.
    more = sample_tickets(round(count / _WEEKS * (_WAVE - 1)), 2, end - week, week)
    wave = [ticket for ticket in more if ticket.refund]
    tickets = sorted(sample_tickets(count - len(wave), 1, end, _WEEKS * week) + wave, key=lambda each: each.created_at)

    labelled_until = end - (_WEEKS - _LABELLED_WEEKS) * week
    share = max(_LABELLED_SHARE, 600 / count)
    rows = (
        (
            f"T-{number:06}",
            each.created_at,
            each.subject,
            as_email(each.body, chance),
            each.brand,
            each.refund if each.created_at < labelled_until and chance.random() < share else None,
        )
        for number, each in enumerate(tickets, start=1)
    )
    write_rows(path, ["id", "created_at", "subject", "body", "brand", "refund"], rows)
    return end - 2 * week
