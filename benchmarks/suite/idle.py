"""What `backscore run` costs with nothing to do, Postgres and Redis included, and whether anything grows.

A heartbeat's table may gain a page and its free-space map before vacuum holds it level, and a heap may settle, so size
and memory have small allowances. They do not depend on the length: `--idle-minutes 60` is the stricter test.
"""

import time
from typing import NamedTuple

from benchmarks.harness.checks import require, wait_for
from benchmarks.harness.figures import judge, note
from benchmarks.harness.fixtures import calibrated
from benchmarks.harness.processes import cpu_seconds, family
from benchmarks.harness.site import copy_of

SETTLE_SECONDS = 15


class Footprint(NamedTuple):
    rows: dict
    kilobytes: dict
    messages: int
    memory_mb: dict


def run(lab):
    seconds = 60 * lab.options.idle_minutes * min(lab.options.scale, 1)
    with copy_of(lab, calibrated(lab, lab.size(10_000, least=1000))) as site, site.running() as supervisor:
        wait_for(lambda: is_healthy(site), "a healthy start")
        site.sql("select backscore.want_refits_now()")  # the first check loads NumPy, once
        time.sleep(lab.size(SETTLE_SECONDS, least=5))
        processes = [supervisor, *lab.server_processes()]
        before, cpu_before = footprint(site, supervisor), cpu_seconds(processes)
        time.sleep(seconds)
        cpu, after = cpu_seconds(processes) - cpu_before, footprint(site, supervisor)
        require(is_healthy(site) and before.memory_mb.keys() == after.memory_mb.keys(), "A process did not last.")
    note(f"{seconds / 60:g} minutes, {len(after.memory_mb)} processes, {sum(after.memory_mb.values()):.0f} MB")
    judge("CPU, of one core", 100 * cpu / seconds, "%", at_most=2)
    judge("Most rows gained by a table", largest_gain(before.rows, after.rows), at_most=0)
    judge("Most space gained by a table", largest_gain(before.kilobytes, after.kilobytes), "kB", at_most=64)
    judge("Keys and messages gained by Redis", after.messages - before.messages, at_most=0)
    judge("Most memory gained by a process", largest_gain(before.memory_mb, after.memory_mb), "MB", at_most=1)


def is_healthy(site):
    return site.value("select bool_and(ok) from backscore.health")


def largest_gain(before, after):
    return max(after[name] - before[name] for name in before)


def footprint(site, supervisor):
    tables = [
        name for (name,) in site.sql("select 'backscore.' || tablename from pg_tables where schemaname = 'backscore'")
    ]
    return Footprint(
        rows={table: site.value(f"select count(*) from {table}") for table in tables},
        kilobytes={table: site.value("select pg_total_relation_size(%s)", table) / 1000 for table in tables},
        messages=min(count_in_redis(site.lab.broker()) for _ in range(3)),  # a tick may be passing through
        memory_mb={process.pid: own_memory_mb(process) for process in family(supervisor)},
    )


def own_memory_mb(process):
    """Without the pages of mapped files, which the kernel takes and gives back as it likes."""
    memory = process.memory_info()
    return (memory.rss - memory.shared) / 1e6


def count_in_redis(broker):
    time.sleep(0.1)
    return sum(broker.llen(key) if broker.type(key) == b"list" else 1 for key in broker.scan_iter())
