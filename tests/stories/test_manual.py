"""The manual is true: its commands run, and its reference pages leave nothing out."""

import os
import re
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pytest
import typer

from backscore.cli.main import app
from backscore.core.settings import Section
from backscore.demo.tickets import sample_tickets
from backscore.runtime.servers.postgres import postgres_bin
from tests.site import BACKSCORE
from tests.standin.launch import StandIn

ROOT = Path(__file__).parents[2]


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text()


def commands(group=None, prefix=""):
    for name, command in (group or typer.main.get_command(app)).commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, f"{name} ")
        else:
            yield prefix + name, command


@pytest.fixture
def ardana():
    with StandIn(classifier=True) as server:
        yield server


def test_getting_started_leads_from_an_export_to_a_map_on_private_servers(site):
    sample = sample_tickets(600, seed=5, end=datetime(2026, 6, 1, tzinfo=UTC))
    site.write(
        [{"Ticket ID": t.id, "Created time": t.created_at, "Subject": t.subject, "Description": t.body} for t in sample]
    )
    settings, sheet = site.folder / "backscore.toml", site.folder / "labels-refund.xlsx"
    settings.unlink()
    path = os.pathsep.join([str(Path(BACKSCORE).parent), str(postgres_bin()), os.environ["PATH"]])

    def shell(line):
        done = subprocess.run(
            line, shell=True, cwd=site.folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, done
        return done.stdout

    said = {}
    try:
        for line in "".join(re.findall(r"```sh\n(.*?)```", page("getting-started"), re.DOTALL)).splitlines():
            said[line.split()[1] if line.startswith("backscore") else "psql"] = shell(line)
            if " init " in line:
                settings.write_text(settings.read_text().replace("http://127.0.0.1:8000", site.ardana.url))
            if " sample " in line:
                workbook, truth = openpyxl.load_workbook(sheet), {ticket.id: ticket.refund for ticket in sample}
                for case_id, label, _ in workbook.active.iter_rows(min_row=2):
                    label.value = "yes" if truth[case_id.value] else "no"
                workbook.save(sheet)
    finally:
        shell("backscore db stop")
    assert "in use" in said["maps"]
    assert said["psql"].count("refund-v1") == 10
    assert "Verdict" in said["release"]
    assert "Redis and Postgres" in said["db"]


def test_every_command_is_in_the_reference_and_has_an_example():
    for name, command in commands():
        assert re.search(f"`{name}[ `]", page("commands")), name
        assert re.search(rf"Example: .*backscore {name}\b", command.help), name


def test_every_setting_is_in_the_reference():
    for section in Section.__subclasses__():
        for key in section.model_fields:
            assert re.search(rf"`\[?{key}[`\].]", page("settings")), key


def test_every_public_view_and_function_is_in_the_reference(site):
    described = site.sql(
        """
        select relname as name from pg_class
        where relnamespace = 'backscore'::regnamespace and obj_description(oid, 'pg_class') is not null
        union all
        select proname from pg_proc
        where pronamespace = 'backscore'::regnamespace and obj_description(oid, 'pg_proc') is not null
        """
    )
    assert len(described) > 15
    assert [row.name for row in described if not re.search(f"`{row.name}[`(]", page("sql"))] == []


def test_each_promise_names_a_test_that_exists_and_each_link_a_file():
    tests = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    promised = re.findall(r"`(test_\w+)`", page("operations"))
    assert promised
    assert [name for name in promised if f"def {name}(" not in tests] == []
    for path in (ROOT / "README.md", *(ROOT / "docs").glob("*.md")):
        for target in re.findall(r"\]\(([^):#]+)[#)]", path.read_text()):
            assert (path.parent / target).exists(), (path.name, target)
