"""The one Postgres, Redis and stand-in that all benchmarks share."""

import contextlib
import hashlib
import os
import tempfile
import uuid
from dataclasses import asdict
from pathlib import Path

import psutil
import psycopg
import redis

from backscore.runtime.servers.files import locked
from backscore.runtime.servers.postgres import PrivatePostgres
from backscore.runtime.servers.redis import PrivateRedis
from benchmarks.harness.processes import REPOSITORY
from tests.standin.behaviour import Behaviour
from tests.standin.launch import StandIn

# What a kept fixture was made by. It is built again when any of this changes.
RECIPES = ("migrations/versions/**/*.sql", "benchmarks/harness/tickets.py", "benchmarks/harness/filling.py")


@contextlib.contextmanager
def open_lab(options):
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="backscore-bench-")))
        folder = Path(os.environ.get("BENCH_FOLDER") or scratch).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        stack.enter_context(locked(folder / "run.lock"))
        servers = PrivatePostgres(folder / "servers"), PrivateRedis(folder / "servers")
        for server in servers:
            stack.callback(server.stop)
        lab = Lab(options, folder, scratch, *servers, stack.enter_context(StandIn()))
        lab.drop_leftovers()
        yield lab


class Lab:
    def __init__(self, options, folder, scratch, postgres, redis_server, ardana):
        self.options, self.folder, self.scratch = options, folder, scratch
        self.postgres, self.redis, self.ardana = postgres, redis_server, ardana
        self._postgres_url, self.redis_url = postgres.start(), redis_server.start()
        sources = b"".join(path.read_bytes() for pattern in RECIPES for path in sorted(REPOSITORY.glob(pattern)))
        self._recipe = hashlib.sha256(sources).hexdigest()[:8]

    def size(self, full, least=1):
        return max(least, round(full * self.options.scale))

    def reset(self):
        """Nothing that one benchmark left undone may be charged to the next."""
        self.ardana.start()
        self.ardana.configure(**asdict(Behaviour()))
        self.ardana.reset_stats()
        self.broker().flushall()
        self.administer("checkpoint")

    def broker(self):
        return redis.Redis.from_url(self.redis_url)

    def server_processes(self):
        return [psutil.Process(int((server.home / "pid").read_text())) for server in (self.postgres, self.redis)]

    def url(self, database):
        return f"{self._postgres_url.rpartition('/')[0]}/{database}"

    def administer(self, statement):
        with psycopg.connect(self._postgres_url, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return [row[0] for row in cursor] if cursor.description else None

    @contextlib.contextmanager
    def database(self, template="template1"):
        """The name of a copy of `template`, which is dropped afterwards unless it was kept."""
        name = f"passing_{uuid.uuid4().hex}"
        self.administer(f'create database {name} template "{template}" strategy file_copy')
        try:
            yield name
        finally:
            self._drop(name)

    def fixture_name(self, name):
        return f"kept_{self._recipe}_{name}_{self.options.scale:g}"

    def has(self, database):
        return database in self._databases()

    def keep(self, database, name):
        self._drop(name)
        self.administer(f'alter database {database} rename to "{name}"')

    def drop_leftovers(self):
        for name in self._databases():
            if name.startswith(("passing_", "kept_")) and not name.startswith(f"kept_{self._recipe}_"):
                self._drop(name)

    def _databases(self):
        return self.administer("select datname from pg_database")

    def _drop(self, name):
        self.administer(f'drop database if exists "{name}" with (force)')
