"""A source that gives no tickets never looks healthy, and one bad row stops no other."""

import pytest

from backscore.cases.following.passes import follow_source


def source_health(site):
    return site.sql("select ok, state, reason from backscore.health where component = 'source'")[0]


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("text", "2026-01-01 12:00", "0000-00-00 00:00:00"),
        ("text", "2026-01-01T11:00Z", "01/02/2026"),
        ("numeric", "1767265200000", "1e30"),
    ],
)
def test_a_bad_time_stops_nothing_and_its_row_is_named(site, desk, kind, good, bad):
    desk.add(1, 4)
    desk.connection.execute(f"alter table desk.ticket alter created_at type {kind} using '{good}'::{kind}")
    desk.follow()
    desk.edit(1, status="deleted", created_at=bad), desk.edit(2, created_at=bad, body="edited")
    desk.connection.execute("""insert into desk.ticket ("Ticket ID", body) values (5, 'no time')""")
    health = desk.follow()
    assert (set(site.scores()), health.ok) == ({"2", "3", "4", "5"}, True)
    assert "'2'" in health.reason
    assert site.scores()["2"].created_at.isoformat() == "2026-01-01T11:00:00+00:00"
    desk.edit(2, created_at=good)
    assert desk.follow() == (True, None)
    desk.connection.execute("update desk.ticket set created_at = %s", [bad])
    assert not desk.follow().ok


def test_a_table_whose_rows_are_mostly_passed_over_is_not_ok(site, desk):
    desk.add(1, 20), desk.add(1, 20)
    assert not desk.follow().ok


def test_row_level_security_that_hides_every_row_is_not_ok(site, desk):
    desk.connection.execute("alter table desk.ticket enable row level security")
    assert desk.follow().ok
    desk.add(1, 3)
    desk.connection.execute("select pg_stat_force_next_flush()")
    health = desk.follow()
    assert not health.ok
    assert "row-level security" in health.reason
    desk.connection.execute("create policy everything on desk.ticket using (true)")
    assert (desk.follow().ok, site.progress().cases) == (True, 3)


@pytest.mark.parametrize("table", ["desk.ticket", "public.tickets"])
def test_row_level_security_that_hides_some_rows_is_pointed_out_while_it_applies(site, desk, table):
    desk.add(1, 3)
    site.sql("create view public.tickets as select * from desk.ticket")
    site.apply(source={"table": table})
    desk.connection.execute("alter table desk.ticket enable row level security")
    desk.connection.execute("""create policy few on desk.ticket using ("Ticket ID" < 3)""")
    assert (desk.follow().ok, site.progress().cases) == (True, 2)
    assert "Row-level security applies" in site.cli("status").out
    desk.connection.execute("alter table desk.ticket owner to owner")  # whom no policy binds
    assert (desk.follow(), site.progress().cases) == ((True, None), 3)


def test_a_statement_timeout_that_cancels_every_pass_is_not_ok(site, desk, monkeypatch):
    desk.add(1)
    desk.connection.execute(
        """
        create view desk.slow as select * from desk.ticket where pg_sleep(100) is not null;
        grant select on desk.slow to owner
        """
    )
    site.apply(source={"table": "desk.slow"})
    monkeypatch.setenv("PGOPTIONS", "-c statement_timeout=1s")
    monkeypatch.setattr(site, "_database", None)
    health = desk.follow()
    assert not health.ok
    assert "statement_timeout" in health.reason


def test_a_table_that_was_never_read_turns_late(site, desk):
    with desk.connect() as owner:
        owner.execute("lock table desk.ticket")
        assert desk.follow().ok
        site.sql("update backscore.source_state set created_at = now() - interval '6 minutes'")
        assert source_health(site)[:2] == (False, "late")


def test_a_foreign_table_is_followed_though_its_statistics_never_move(site, desk):
    info = desk.connection.info
    desk.connection.execute(
        f"""
        create extension postgres_fdw;
        create server far foreign data wrapper postgres_fdw
            options (host '127.0.0.1', port '{info.port}', dbname '{info.dbname}');
        create user mapping for public server far options (user 'owner', password 'owner');
        create schema far;
        import foreign schema desk from server far into far;
        grant usage on schema far to owner; grant select on far.ticket to owner
        """
    )
    site.apply(source={"table": "far.ticket"})
    desk.add(1)
    desk.follow()
    site.sql("update backscore.source_state set sweep_seconds = 5, glance_seconds = 0")
    desk.add(2)
    follow_source(site.database)
    desk.add(3, synced="2020-01-01")
    site.sql("update backscore.source_state set swept_at = now() - interval '2 minutes', sweep_wanted_at = 'epoch'")
    assert set(site.scores()) == {"1", "2"}
    follow_source(site.database)
    assert set(site.scores()) == {"1", "2", "3"}


def test_a_table_with_changes_that_have_long_gone_unread_is_late(site, desk):
    site.apply(source={"changed": None})
    desk.follow()
    site.sql("update backscore.source_state set sweep_seconds = 1000, followed_at = now() - interval '6 minutes'")
    desk.connection.execute("truncate desk.ticket")
    follow_source(site.database)
    health = source_health(site)
    assert not health.ok
    assert "`changed`" in health.reason
