"""What `run --until-idle` says while it waits."""

from tests.site import tickets, wait_for


def test_late_ticks_are_not_blamed_on_a_redis_that_answers(site):
    site.load(tickets(3))
    with site.connect() as load:
        load.execute("lock table backscore.process in share mode")  # heartbeats wait, as on an overloaded machine
        run = site.start("run", "--until-idle", "--processes", 1)
        wait_for(
            lambda: site.sql(
                "select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock' "
                "and query_start < now() - interval '11 seconds'"
            )
        )
    assert run.wait(60) == 0
    assert "Redis" not in site.log
