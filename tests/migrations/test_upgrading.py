"""Migrating beside dashboards, and meeting a schema from the future."""

import shutil

import pytest
import typer

from backscore.cli.main import app
from backscore.setup.apply import migrate
from migrations import routines
from tests.migrations.catalog import functions, open_to_public
from tests.site import tickets, wait_for

NEWER = "The database has schema 9999"

# None of these reads this database's schema.
EXEMPT = {"init", "demo", "db url", "db stop"}
ARGUMENTS = {
    "import": ["tickets.csv"],
    "try": ["refund"],
    "forget": ["t1"],
    "labels retract": ["sql"],
    "maps show": ["refund-v1"],
    "maps use": ["refund-v1"],
    "maps export": ["refund-v1"],
    "maps import": ["map.json"],
    "tokens create": ["reader", "dashboard"],
    "tokens revoke": ["dashboard"],
    "not-finetuned": ["a model"],
    "tokens link": ["dashboard"],
    "db grant": ["reader", "owner"],
}


def commands(group, path=()):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (*path, name))
        else:
            yield " ".join((*path, name))


def test_migrating_an_empty_database_a_second_time_writes_nothing(make_site):
    site = make_site("template0")
    # A row that is written again, even unchanged, gets a new xmin.
    row_versions = """
        select oid, xmin::text from pg_class where relnamespace = 'backscore'::regnamespace
        union all select oid, xmin::text from pg_proc where pronamespace = 'backscore'::regnamespace
        union all select 0, xmin::text from backscore.installation order by 1
    """
    assert migrate(site.database)
    before = site.sql(row_versions)
    assert not migrate(site.database)
    assert site.sql(row_versions) == before


@pytest.fixture
def next_version(tmp_path, monkeypatch):
    """Makes this Backscore a later one, whose SQL differs by the given replacements."""
    shutil.copytree(routines.FOLDER, tmp_path / "migrations")

    def install(replacements):
        for path in (tmp_path / "migrations").glob("*/*.sql"):
            text = path.read_text()
            for old in [old for old in replacements if old in text]:
                text = text.replace(old, replacements.pop(old))
            path.write_text(text)
        assert not replacements
        monkeypatch.setattr(routines, "FOLDER", tmp_path / "migrations")

    return install


def test_functions_gain_parameters_and_columns_under_a_users_views_and_keep_their_grants(site, log_in, next_version):
    site.apply()
    app = log_in(site, "app")
    site.sql("create view public.mine as select p from backscore.scores")
    site.sql("create view public.mine_then as select * from backscore.scores_as_of(now())")
    site.sql("create view public.my_events as select * from backscore.events() where kind = 'scored'")
    next_version(
        {
            "labeled_by text default null\n) returns void": "labeled_by text default null, more int = 0) returns void",
            "returns table (\n    cursor text,": "returns table (added integer, cursor text,",
            "    return query\n    select e.cursor,": "    return query select 7, e.cursor,",
            "create view live_process as\nselect name,": "create view live_process as\nselect seen_at, name,",
        }
    )
    for _ in range(2):  # the second time, a retired function is already there
        assert "Upgraded the database." in site.apply().out
        site.sql("update backscore.installation set routines_sha256 = null")

    app.execute("""select backscore.submit('1', '{"body": "[p=0.5]"}'), backscore.label('1', 'refund', 'yes')""")
    site.score()
    assert app.execute("select added, p from backscore.events() where p > 0").fetchall() == [(7, 0.5)]
    assert (
        site.sql("select p from mine union all select p from mine_then union all select p from my_events")
        == [(0.5,)] * 3
    )
    assert open_to_public(site) == set()

    site.sql("drop view my_events")
    site.apply()
    assert functions(site, "proname like '%%retired%%'") == set()


def test_a_users_view_on_an_internal_one_stops_the_upgrade_and_one_in_our_schema_stays(site, next_version):
    site.apply()
    site.sql("create view public.prying as select * from backscore.live_process")
    site.sql("create view backscore.mine as select * from backscore.scores")
    next_version({"interval '15 seconds'": "interval '16 seconds'"})
    assert "view public.prying depends on view live_process" in site.refused("apply")
    site.sql("drop view prying")
    assert "Upgraded the database." in site.apply().out
    assert site.sql("table backscore.mine") == []


def test_an_older_install_stops_instead_of_putting_its_functions_back(site, next_version, monkeypatch):
    site.apply()
    with monkeypatch.context() as newer:
        for module in ("setup.upgrade", "core.database"):
            newer.setattr(f"backscore.{module}.__version__", "0.10.0")
        next_version({"interval '15 seconds'": "interval '16 seconds'"})
        site.apply()
    for command in (["run", "--until-idle"], ["apply"], ["status"]):
        assert "of Backscore 0.10.0, and this is" in site.shell(*command, code=1).err
    assert "00:00:16" in site.value("select pg_get_viewdef('backscore.live_process')")


def test_a_migration_gives_up_on_a_dashboards_lock_and_works_once_it_is_gone(site, log_in, next_version):
    site.apply()
    dashboard = log_in(site, "reader")
    next_version({"interval '15 seconds'": "interval '16 seconds'"})
    with dashboard.transaction():
        dashboard.execute("select from backscore.scores")
        assert "holds a lock that this needs, so nothing was changed" in site.refused("apply")
    assert "Upgraded the database." in site.apply().out


@pytest.mark.parametrize("role", ["worker", "scheduler"])
def test_a_running_process_stops_when_the_schema_becomes_one_it_does_not_know(site, role):
    site.apply()
    process = site.start(role)
    wait_for(lambda: site.sql("select from backscore.live_process"))
    children = process.children()
    site.sql("update backscore.alembic_version set version_num = '9999'")
    assert process.wait(60) == 1
    assert NEWER in site.log
    assert "Traceback" not in site.log
    assert not any(child.is_running() for child in children)


def test_every_command_refuses_a_schema_that_it_does_not_know(site):
    site.load(tickets(3))
    (site.folder / "map.json").write_text("{}")
    site.sql("update backscore.alembic_version set version_num = '9999'")
    names = set(commands(typer.main.get_command(app)))
    assert names > EXEMPT
    said = {name: site.refused(*name.split(), *ARGUMENTS.get(name, [])) for name in sorted(names - EXEMPT)}
    assert {name: message for name, message in said.items() if NEWER not in message} == {}
