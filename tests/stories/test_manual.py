"""The manual is true: its commands run, and its reference pages leave nothing out."""

import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import openpyxl
import pytest
import typer

from backscore.cli.main import app
from backscore.core.settings import Section
from backscore.demo.tickets import sample_tickets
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


def test_the_tutorial_leads_from_an_export_to_counts_and_decisions_on_private_servers(site):
    sample = sample_tickets(600, 5, datetime(2026, 6, 1, tzinfo=UTC), timedelta(weeks=4))
    site.write(
        [
            {
                "Ticket ID": t.id,
                "Created time": t.created_at,
                "Subject": t.subject,
                "Description": t.body,
                "Brand": t.brand,
            }
            for t in sample
        ]
    )
    settings, sheet = site.folder / "backscore.toml", site.folder / "labels-refund.xlsx"
    settings.unlink()
    site.database_url = site.redis_url = ""
    goal = re.findall(r"```toml\n(.*?)```", page("getting-started"), re.DOTALL)[-1]

    said = {}
    try:
        for line in re.findall(r"^\$ backscore (.*)", page("getting-started"), re.MULTILINE):
            if line == "apply":
                settings.write_text(f"{settings.read_text()}\n{goal}")
            said[line] = (site.shell if line.startswith("run") else site.cli)(*line.split()).out
            if line.startswith("init"):
                edited = settings.read_text().replace("http://127.0.0.1:8000", site.ardana.url)
                settings.write_text(edited.replace("# attributes", "attributes"))
            if line.startswith("labels sample"):
                workbook, truth = openpyxl.load_workbook(sheet), {ticket.id: ticket.refund for ticket in sample}
                for case_id, label, *_ in workbook.active.iter_rows(min_row=2):
                    label.value = "yes" if truth[case_id.value] else "no"
                workbook.save(sheet)
    finally:
        site.cli("db", "stop")
    assert "refund-v1" in said["run --until-idle"]
    assert len(re.findall(r"\d+ to \d+", said["count --period all --by Brand"])) == 3
    header, *rows = openpyxl.load_workbook(site.folder / "decisions.xlsx").active.values
    assert {row[header.index("decision")] for row in rows} == {"yes", "no"}
    assert "Redis and Postgres" in said["db stop"]


def test_every_command_is_in_the_reference_and_has_an_example():
    for name, command in commands():
        assert re.search(f"`{name}[ `]", page("commands")), name
        assert re.search(rf"Example: .*backscore {name}\b", command.help), name


def test_every_setting_is_in_the_reference():
    for section in Section.__subclasses__():
        for key in section.model_fields:
            assert re.search(rf"`\[?{key}[`\].]", page("settings")), key


def test_each_promise_names_a_test_that_exists_and_each_link_a_file():
    tests = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    promised = re.findall(r"`(test_\w+)`", page("operations"))
    assert promised
    assert [name for name in promised if f"def {name}(" not in tests] == []
    for path in (*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")):
        for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^):]+)\)", path.read_text())):
            linked = path.parent / target if target else path
            assert linked.exists(), (path.name, target)
            headings = re.findall(r"^#+ (.*)", linked.read_text() if anchor else "", re.MULTILINE)
            anchors = {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
            assert not anchor or anchor in anchors, (path.name, target, anchor)
