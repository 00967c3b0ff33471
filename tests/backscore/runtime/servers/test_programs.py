import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest

from backscore.core.errors import UserError
from backscore.runtime.servers.postgres import PrivatePostgres
from backscore.runtime.servers.programs import FETCH_VARIABLE, FETCHED_POSTGRES, postgres_bin, redis_server


@pytest.fixture
def tmp_path():
    """One that the account of root's Postgres can enter."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a program that only prints its version first on the PATH."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr("backscore.runtime.servers.programs.SHARED_CACHE", tmp_path / "cache" / "shared")
    monkeypatch.delenv(FETCH_VARIABLE, raising=False)

    def write(name, banner):
        program = tmp_path / "bin" / name
        program.write_text(f"#!/bin/sh\necho '{banner}'\n")
        program.chmod(0o755)
        return program

    return write


def already_fetched(tmp_path, name):
    prefix = tmp_path / "cache" / "backscore" / name
    prefix.mkdir(parents=True)
    (prefix / ".complete").touch()
    return prefix / "bin"


def test_the_machines_postgres_is_used_only_if_its_version_suits(install, tmp_path, monkeypatch):
    fetched, for_old_data = (already_fetched(tmp_path, f"postgresql-{major}") for major in (FETCHED_POSTGRES, 98))
    own = install("initdb", "").parent
    install("postgres", "postgres (PostgreSQL) 14.9")
    assert postgres_bin() != own
    install("postgres", "postgres (PostgreSQL) 99.1")
    assert (postgres_bin(), postgres_bin(99), postgres_bin(98)) == (own, own, for_old_data)
    monkeypatch.setenv(FETCH_VARIABLE, "1")
    assert postgres_bin() == fetched


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_root_passes_over_a_postgres_and_a_cache_that_only_root_can_reach(install, tmp_path, monkeypatch):
    shared = already_fetched(tmp_path / "shared", "postgresql-99")
    monkeypatch.setattr("backscore.runtime.servers.programs.SHARED_CACHE", shared.parents[1])
    install("initdb", ""), install("postgres", "postgres (PostgreSQL) 99.1"), already_fetched(tmp_path, "postgresql-99")
    tmp_path.chmod(0o700)
    assert postgres_bin(99) == shared


def test_the_machines_redis_is_used_unless_it_is_too_old(install):
    own = install("redis-server", "Redis server v=7.0.15 sha=00000000:0")
    assert redis_server() == own
    own = install("redis-server", "Redis server v=5.0.7 sha=00000000:0")
    fetched = already_fetched(own.parent.parent, "redis-server-8")
    assert redis_server() == fetched / "redis-server"


def test_a_cache_that_cannot_be_written_is_refused_with_the_way_out(install, tmp_path):
    (tmp_path / "cache").write_text("a file")
    with pytest.raises(UserError, match=r"Could not fetch postgresql 98 from conda-forge.*install it yourself"):
        postgres_bin(98)


@pytest.mark.skipif(os.environ.get(FETCH_VARIABLE) != "1", reason=f"downloads 40 MB; set {FETCH_VARIABLE}=1")
def test_postgres_is_fetched_once_and_with_notice(private, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "a cache"))
    (tmp_path / "a cache").mkdir()
    (tmp_path / "a cache").chmod(0o755)
    server = private(PrivatePostgres)
    with psycopg.connect(server.start()) as connection:
        assert connection.info.server_version // 10_000 == FETCHED_POSTGRES
        connection.execute("SELECT now() AT TIME ZONE 'Europe/Berlin'")
    assert postgres_bin().is_relative_to(tmp_path)
    assert capsys.readouterr().err.count("from conda-forge") == 1


def test_finding_a_server_imports_nothing_heavy():
    script = "import sys, backscore.runtime.servers.postgres, backscore.runtime.servers.redis; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"asyncio", "psycopg", "rattler", "redis"} & set(modules)
