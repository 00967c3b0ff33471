"""Migrating beside dashboards, and meeting a schema from the future."""

import pytest
import typer

from backscore.cli.main import app
from backscore.setup.apply import migrate
from tests.migrations.catalog import callable_by, open_to_public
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
    "db grant": ["reader", "owner"],
}


def make_routines_outdated(site):
    site.sql("update backscore.installation set routines_sha256 = 'of an earlier version'")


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


def test_views_and_functions_are_replaced_under_a_users_view_and_keep_their_grants(site, log_in):
    site.apply()
    role = log_in(site, "app")
    site.sql("create view public.mine as select * from backscore.scores")
    site.sql("create view public.mine_then as select * from backscore.scores_as_of(now())")
    make_routines_outdated(site)
    assert "Upgraded the database." in site.apply().out

    role.execute("""select backscore.submit('1', '{"body": "[p=0.5]"}')""")
    site.score()
    assert role.execute("select p from backscore.scores").fetchall() == [(0.5,)]
    assert site.sql("select p from mine union all select p from mine_then") == [(0.5,), (0.5,)]
    assert callable_by(site, role.info.user) == {"scores_as_of", "submit", "label"}
    assert open_to_public(site) == set()


def test_a_migration_gives_up_on_a_dashboards_lock_and_works_once_it_is_gone(site, log_in):
    site.apply()
    dashboard = log_in(site, "reader")
    make_routines_outdated(site)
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
