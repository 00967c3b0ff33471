"""One real Postgres and one real Redis for the whole run, and a fresh database for each test."""

import gc
import os
import shutil
import tempfile
import uuid
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from backscore.core.database import Database
from backscore.runtime.servers.postgres import PrivatePostgres
from backscore.runtime.servers.redis import PrivateRedis
from backscore.setup.apply import migrate
from tests.site import Site
from tests.standin.launch import StandIn

# Backscore runs as a database's owner who is no superuser, in every test.
OWNER = {"user": "owner", "password": "owner"}


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        return
    folder = Path(tempfile.mkdtemp(prefix="backscore-tests-"))
    config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
    postgres, redis = PrivatePostgres(folder / ".backscore"), PrivateRedis(folder / ".backscore")
    config.add_cleanup(postgres.stop)
    config.add_cleanup(redis.stop)
    with psycopg.connect(postgres.start(), autocommit=True) as admin:
        admin.execute("alter system set max_connections = 300")
        admin.execute("alter system set fsync = off")  # no test crashes the machine
        admin.execute("create role owner login password 'owner'")
        admin.execute("create database migrated owner owner")
    postgres.stop()
    # Through the environment, which the workers of pytest-xdist inherit.
    os.environ["TESTS_POSTGRES"], os.environ["TESTS_REDIS"] = postgres.start(), redis.start()
    template = Database(make_conninfo(os.environ["TESTS_POSTGRES"], dbname="migrated", **OWNER))
    migrate(template)
    template.close()


def pytest_collection_finish():
    gc.freeze()  # every library is imported by now, and collections would walk through all of them


@pytest.fixture(autouse=True)
def _own_environment(monkeypatch, tmp_path):
    for name in ("BACKSCORE_DATABASE_URL", "BACKSCORE_REDIS_URL", "BACKSCORE_DEBUG", "ARDANA_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ARDANA_HOME", str(tmp_path / "ardana-home"))


@pytest.fixture
def admin():
    """A superuser's connection, for making roles and databases."""
    with psycopg.connect(os.environ["TESTS_POSTGRES"], autocommit=True) as connection:
        yield connection


@pytest.fixture(scope="session")
def _shared_stand_in():
    with StandIn() as server:
        yield server


@pytest.fixture
def ardana(_shared_stand_in):
    _shared_stand_in.renew()
    return _shared_stand_in


@pytest.fixture
def make_site(admin, ardana, tmp_path, monkeypatch):
    made = []

    def make(template="migrated"):
        name = f"test_{uuid.uuid4().hex}"
        admin.execute(f"create database {name} template {template} owner owner")
        port = admin.info.port
        url = f"postgresql://owner:owner@127.0.0.1:{port}/{name}"
        made.append((name, Site(tmp_path / f"site {len(made)}", url, os.environ["TESTS_REDIS"], ardana, monkeypatch)))
        if template == "migrated":
            made[-1][1].sql("update backscore.installation set id = gen_random_uuid()")
        return made[-1][1]

    yield make
    for name, each in made:
        each.close()
        admin.execute(f"drop database {name} with (force)")


@pytest.fixture
def site(make_site):
    """A folder with a settings file for one question, `refund`, and a migrated database to which nothing is applied."""
    return make_site()
