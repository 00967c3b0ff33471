"""The hardware and versions behind the figures."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks.harness.figures import heading, note

PACKAGES = "backscore celery httpx psycopg pgqueuer asyncpg uvloop procrastinate datasketch scikit-learn numpy"
SETTINGS = ("server_version", "fsync", "synchronous_commit", "shared_buffers")


def describe_machine(lab):
    named = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    heading("Machine")
    note(f"{len(os.sched_getaffinity(0))} cores of {named[1] if named else platform.machine()}")
    note(f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.platform()}, load {os.getloadavg()[0]:.1f}")
    note("Postgres: " + ", ".join(f"{name} {lab.administer(f'show {name}')[0]}" for name in SETTINGS))
    note(f"Redis {lab.broker().info()['redis_version']}, Python {platform.python_version()}")
    note(", ".join(f"{name} {version(name)}" for name in PACKAGES.split()))
    note("The server is a stand-in. With a real Ardana, the model sets the pace.")
    note("A figure with a range is the median of its rounds.")
