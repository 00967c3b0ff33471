"""The two programs under `celery -A`, in the default pool, from the two URLs alone."""

import os
import signal
import threading

from celery import Celery
from redis import Redis

from backscore.runtime.broker import broker_settings
from tests.faults.backlog import Backlog, is_gone
from tests.site import tickets, wait_for


def start_scheduler(site, *flags):
    return site.celery("scheduler", "worker", "-n", "scheduler@%h", *flags), site.celery("scheduler", "beat")


def leases(site):
    return {row.lease for row in site.sql("select lease from backscore.live_lease")}


def test_the_limit_holds_a_killed_process_loses_nothing_and_a_map_is_fitted(site):
    backlog = Backlog(site)
    site.load([{"id": f"t{number}", "refund": number % 2} for number in range(150)], name="labels.csv")
    (site.folder / "backscore.toml").unlink()
    start_scheduler(site)
    worker = site.celery("worker", "worker", "--concurrency", 4)
    wait_for(lambda: len(leases(site)) == 2)
    backlog.moves_on()
    for process in worker.children():
        process.kill()
    killed = leases(site)
    wait_for(lambda: leases(site) and not leases(site) & killed)
    backlog.moves_on()
    site.ardana.configure(row_ms=0.2)
    wait_for(lambda: not site.progress().pending, 120)
    backlog.check(crashes=1)
    wait_for(lambda: site.sql("select from backscore.maps"))
    assert site.value("select bool_and(ok) from backscore.health where component in ('scheduler', 'workers')")
    assert not list(site.folder.glob("celerybeat*"))


def test_a_signal_ends_a_request_that_hangs_and_leaves_no_process(site):
    backlog = Backlog(site)
    worker = site.celery("worker", "worker")  # without a scheduler, it finds the work by itself
    backlog.moves_on()
    site.ardana.configure(fault="hang")
    wait_for(lambda: site.value("select count(*) from backscore.live_process") == 2)  # one for each slot
    processes = worker.children()
    worker.terminate()
    assert worker.wait(60) == 0
    wait_for(lambda: all(map(is_gone, processes)))
    assert site.sql("select from backscore.live_lease union all select from backscore.live_process") == []


def test_events_show_tasks_and_a_failure_with_its_frames_and_without_its_message(site):
    site.load(tickets(3))
    # Settings that cannot be read make the refit fail with an error that quotes them.
    site.sql("""update backscore.installation set settings = '{"questions": {}, "cases": "private words"}'""")
    monitor, events = Celery(set_as_current=False), []
    monitor.conf.update(broker_settings(site.redis_url, site.value("select id from backscore.installation")))
    with monitor.connection() as connection:
        receiver = monitor.events.Receiver(connection, handlers={"*": events.append})
        listener = threading.Thread(target=receiver.capture, kwargs={"wakeup": False})
        listener.start()
        try:
            start_scheduler(site, "-E", "--loglevel", "INFO")
            failed = wait_for(lambda: [event for event in events if event["type"] == "task-failed"])
            wait_for(lambda: any(event["type"] == "task-succeeded" for event in events))
        finally:
            receiver.should_stop = True
            listener.join()
    names = {event["uuid"]: event["name"] for event in events if event["type"] == "task-received"}
    assert {names[event["uuid"]] for event in failed} == {"refit"}
    assert "tick" in names.values()
    for said in (failed[0]["exception"], site.log):
        assert "ValidationError at" in said
        assert "in stored_settings, from" in said
        assert "scheduler/celery.py" in said
    assert "private words" not in f"{events} {site.log}"


def test_a_long_refit_leaves_the_pool_to_the_ticks_and_ticks_do_not_pile_up(site):
    site.load(tickets(3))
    queue = f"backscore:{site.value('select id from backscore.installation')}:tick"
    last_tick = "select max(seen_at) from backscore.process where role = 'tick'"
    with site.database.question_lock(1):
        scheduler, _ = start_scheduler(site, "--concurrency", 2)
        wait_for(lambda: site.sql("select from pg_locks where not granted and locktype = 'advisory'"))
        ticks = set()
        wait_for(lambda: ticks.add(site.value(last_tick)) or len(ticks) > 4)
    os.killpg(scheduler.pid, signal.SIGKILL)
    wait_for(lambda: site.value(f"select now() - ({last_tick}) > '4 s'"))
    with Redis.from_url(site.redis_url) as redis:
        assert redis.llen(queue) == 1


def test_it_stops_and_says_so_without_a_url_or_on_a_newer_schema(site):
    site.apply()
    assert site.celery("worker", "worker", BACKSCORE_REDIS_URL="").wait(60) == 1
    assert "BACKSCORE_REDIS_URL is not set" in site.log
    worker = site.celery("worker", "worker")
    wait_for(lambda: site.sql("select from backscore.live_process"))
    site.sql("update backscore.alembic_version set version_num = '9999'")
    worker.wait(60)
    assert "The database has schema 9999" in site.log
    assert "Traceback" not in site.log
