"""Keeping in step with a table that someone else owns."""

import threading

from backscore.cases.following.passes import follow_source
from tests.followed_table import TABLE
from tests.site import wait_for


def labels(site):
    return dict(site.sql("select case_id, value from backscore.current_label join backscore.ticket on key = case_key"))


def test_a_running_scheduler_backfills_and_misses_no_row_however_late(site, desk):
    desk.add(1, 3000)
    site.start("run")
    wait_for(lambda: site.progress().scored == 3000)
    row = site.scores()["7"]
    assert (row.created_at.isoformat(), row.attributes) == ("2026-01-01T11:00:00+00:00", {"brand": "north"})
    with desk.connect() as slow:
        desk.add(3001, connection=slow)
        desk.add(3002)
        wait_for(lambda: "3002" in site.scores())
    desk.add(3003, synced="2020-01-01")
    desk.edit(1, body="[p=0.5]")
    wait_for(lambda: site.progress().scored == 3003 and site.scores()["1"].p_raw == 0.5)


def test_run_until_idle_waits_for_the_backfill(site, desk):
    desk.add(1, 50)
    site.shell("run", "--until-idle")
    assert site.progress().scored == 50


def test_a_glance_takes_new_rows_and_a_quiet_pass_reads_nothing(site, desk):
    desk.add(1, 10)
    desk.follow()
    site.sql("update backscore.source_state set sweep_seconds = 1000")  # as if the table were huge
    desk.add(11)
    desk.connection.execute("select pg_stat_force_next_flush()")
    wait_for(lambda: follow_source(site.database) or "11" in site.scores())
    looked_at = site.value("select glanced_at from backscore.source_state")
    site.sql("update backscore.source_state set glance_seconds = 0")
    follow_source(site.database)
    assert site.value("select glanced_at from backscore.source_state") == looked_at


def test_only_what_matters_is_scored_again_and_an_unchanged_label_overrides_nothing(site, desk):
    desk.add(1, 3)
    desk.edit(1, reason="refund"), desk.edit(2, reason="Login"), desk.edit(3, reason="Refund")
    desk.follow(), site.score()
    assert labels(site) == {"1": "yes", "2": "no", "3": "yes"}
    site.label("1", "no")
    desk.edit(1, assignee="someone", brand="south")
    desk.edit(2, reason="Refund"), desk.edit(3, reason=None)
    desk.follow()
    assert (labels(site), site.progress().pending) == ({"1": "no", "2": "yes"}, 0)
    assert site.scores()["1"].attributes == {"brand": "south"}
    for reason in (None, "refund"):  # as while the table is rebuilt
        desk.edit(1, reason=reason), desk.edit(3, reason=reason)
        desk.follow()
    assert labels(site) == {"1": "no", "2": "yes", "3": "yes"}
    assert "would come back" in site.refused("labels", "retract", "desk.ticket")
    site.apply(source={"labels": None})
    site.cli("labels", "retract", "desk.ticket")
    desk.follow()
    assert labels(site) == {"1": "no"}


def test_deleted_rows_are_dropped_and_forgotten_ones_never_return(site, desk):
    desk.add(1, 3)
    desk.follow(), site.score()
    desk.edit(1, status="deleted")
    site.cli("forget", "2")
    desk.edit(2, body="edited")
    desk.follow()
    assert set(site.scores()) == {"3"}
    desk.edit(1, status="open")
    desk.follow()
    assert set(site.scores()) == {"1", "3"}


def test_a_new_condition_erases_only_with_consent(site, desk):
    desk.add(1, 3)
    desk.follow()
    site.configure(source={"deleted_when": "status is distinct from 'deleted%'"})
    assert "matches 3 of the stored cases" in site.refused("run", "--until-idle")
    assert "matches 3 of the stored cases" in site.cli("apply", code=1).out
    desk.follow()
    assert site.progress().cases == 3


def test_a_source_that_is_missing_empty_or_rebuilt_erases_nothing(site, desk):
    desk.add(1, 5)
    desk.follow(), site.score()
    desk.connection.execute("drop table desk.ticket")
    assert desk.follow() == (False, "There is no table or view desk.ticket. Create it, or correct `table` in [source].")
    desk.connection.execute(TABLE)
    assert desk.follow().ok
    desk.add(1, 6)
    desk.follow()
    assert site.progress()[1:3] == (1, 5)
    desk.connection.execute("alter table desk.ticket rename body to text")
    assert "no column 'body'" in desk.follow().reason


def test_an_id_with_several_rows_is_passed_over_and_named(site, desk):
    desk.add(1, 2)
    desk.follow()
    desk.connection.execute("""insert into desk.ticket ("Ticket ID", body) values (2, 'another text')""")
    desk.follow()
    assert "'2' has several rows" in desk.follow().reason
    assert site.value("select count(*) from backscore.revision") == 2
    desk.connection.execute("delete from desk.ticket where body = 'another text'")
    assert desk.follow().reason is None


def test_a_glance_passes_over_a_second_row_for_an_old_id(site, desk):
    desk.add(1, synced="2020-01-01"), desk.add(2)
    desk.follow()
    site.sql("update backscore.source_state set sweep_seconds = 1000")
    desk.connection.execute("""insert into desk.ticket ("Ticket ID", status) values (1, 'deleted'), (3, null)""")
    desk.connection.execute("select pg_stat_force_next_flush()")
    wait_for(lambda: follow_source(site.database) or "3" in site.scores())
    assert set(site.scores()) == {"1", "2", "3"}


def test_an_unknown_label_is_named_by_its_case_alone_until_it_is_mended_or_forgotten(site, desk):
    site.apply(refund={"labels": {"yes": ["Refund"], "no": ["Login"]}})
    desk.add(1, 3)
    desk.edit(1, reason="Chargeback"), desk.edit(2, reason="Chargeback")
    notice = desk.follow().reason
    assert "Chargeback" not in notice
    named = notice.split("'")[1]
    desk.edit(int(named), reason="Refund")
    [other] = {"1", "2"} - {named}
    assert f"case '{other}'" in desk.follow().reason
    site.cli("forget", other)
    assert desk.follow().reason is None


def test_following_a_view_gives_way_to_its_owners_migration(site, desk):
    desk.add(1, 5)
    desk.connection.execute(
        """
        create view desk.slow as select * from desk.ticket where pg_sleep(100) is not null;
        grant select on desk.slow to owner
        """
    )
    site.apply(source={"table": "desk.slow"})
    reading = threading.Thread(target=desk.follow)
    reading.start()
    wait_for(
        lambda: site.sql("select from pg_stat_activity where (wait_event, datname) = ('PgSleep', current_catalog)")
    )
    desk.connection.execute("set lock_timeout = '30s'; alter table desk.ticket add column tags text")
    reading.join()
    desk.connection.execute("create or replace view desk.slow as select * from desk.ticket")
    assert desk.follow().ok
    assert site.progress().cases == 5
