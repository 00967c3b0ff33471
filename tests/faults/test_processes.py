"""Processes that are killed, frozen, doubled or asked to stop."""

import json
import os
import signal

import pytest

from tests.faults.backlog import Backlog, children, is_gone
from tests.site import wait_for


def leases(site):
    return {row.lease for row in site.sql("select lease from backscore.live_lease")}


def test_killed_scoring_processes_workers_and_schedulers_lose_nothing(site):
    backlog = Backlog(site)
    scheduler, worker = site.start("scheduler"), site.start("worker")
    backlog.moves_on()
    for process in children(worker, "scoring"):
        process.kill()
    killed = leases(site)
    wait_for(lambda: leases(site) and not leases(site) & killed)
    backlog.moves_on()

    site.start("worker")
    os.killpg(worker.pid, signal.SIGKILL)
    os.killpg(scheduler.pid, signal.SIGKILL)
    killed = leases(site)
    site.start("scheduler")
    wait_for(lambda: leases(site) and not leases(site) & killed)
    backlog.finish(crashes=2)


def test_three_workers_and_two_schedulers_keep_the_limit_and_ask_nothing_twice(site):
    backlog = Backlog(site)
    for _ in range(3):
        site.start("worker", "--processes", 1)
    site.start("scheduler"), site.start("scheduler")
    wait_for(lambda: site.value("select count(*) from backscore.live_process") == 5)
    backlog.finish()
    assert site.ardana.stats().max_in_flight == 2


def test_a_worker_frozen_past_its_leases_changes_nothing_when_it_wakes(site):
    backlog = Backlog(site)
    site.start("scheduler")
    frozen = site.start("worker")
    backlog.moves_on()
    wait_for(lambda: site.value("select count(distinct lease) from backscore.claim") == 2)
    os.killpg(frozen.pid, signal.SIGSTOP)
    lost = leases(site)
    site.start("worker")
    wait_for(lambda: len(leases(site) - lost) == 2)
    os.killpg(frozen.pid, signal.SIGCONT)
    wait_for(lambda: "Lost the slot" in site.log)
    backlog.finish(crashes=1)
    assert site.value("select count(*) from backscore.answer") == len(backlog.texts)


@pytest.mark.parametrize("how", ["SIGTERM", "Ctrl-C"])
def test_a_signal_keeps_finished_answers_and_leaves_no_process(site, how):
    backlog = Backlog(site)
    run = site.start("run", "--log-json")
    backlog.moves_on()
    site.ardana.configure(fault="hang")  # even in a request that would never end
    processes = children(run)
    assert len(processes) == 4
    if how == "SIGTERM":
        run.terminate()
    else:
        os.killpg(run.pid, signal.SIGINT)
    assert run.wait(60) == 0
    assert all(map(is_gone, processes))
    answered = sum(text.startswith("private") for text in site.ardana.asked())
    assert answered - 2 <= backlog.scored() <= answered
    assert site.sql("select from backscore.live_lease union all select from backscore.claim") == []
    events = [json.loads(line) for line in site.log.splitlines()]
    assert {event["level"] for event in events} == {"info"}


def test_processes_do_not_outlive_a_killed_supervisor(site):
    site.apply()
    run = site.start("run")
    wait_for(lambda: site.value("select count(*) from backscore.live_process") == 3)
    processes = children(run)
    run.kill()
    wait_for(lambda: all(map(is_gone, processes)))


def test_a_dead_worker_with_an_empty_queue_does_not_look_healthy(site):
    site.apply()
    site.start("scheduler")
    worker = site.start("worker", "--processes", 1)
    wait_for(lambda: site.value("select bool_and(ok and state <> 'unchecked') from backscore.health"))
    assert "Fewer scoring processes (1) than slots (2)" in site.cli("status", "--check").out
    site.cli("worker", "--check")
    quiet = site.log
    os.killpg(worker.pid, signal.SIGKILL)
    wait_for(lambda: site.sql("select component from backscore.health where not ok") == [("workers",)])
    assert site.cli("status", "--check", "--json", code=1).json()["ok"] is False
    assert "No scoring process" in site.refused("worker", "--check")
    assert site.log == quiet
    assert site.value("select count(*) from backscore.running_count") <= 1
