import os
import pwd
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest

from backscore.core.errors import UserError
from backscore.runtime.servers.postgres import PrivatePostgres
from backscore.runtime.servers.programs import postgres_bin

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def test_it_is_durable_and_its_logs_hold_no_ticket_text(private, tmp_path, monkeypatch):
    tmp_path.chmod(0o700)
    with monkeypatch.context() as environment:
        environment.setenv("PGDATA", str(tmp_path / "elsewhere"))
        environment.setenv("LC_ALL", "no_SUCH.locale")
        server = private(PrivatePostgres)
        url = server.start()
    assert tmp_path.stat().st_mode & 0o777 == 0o700

    query = (
        "SELECT current_setting('server_encoding'), datcollate, current_setting('jit'), current_setting('fsync'), "
        "current_setting('synchronous_commit') FROM pg_database WHERE datname = current_database()"
    )
    psql = subprocess.run([postgres_bin() / "psql", "-XAtc", query, url], capture_output=True, text=True, check=True)
    assert psql.stdout == "UTF8|C|off|on|on\n"

    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE TABLE ticket (body text PRIMARY KEY); INSERT INTO ticket VALUES ('my secret')")
        for statement, parameters in [
            ("INSERT INTO ticket VALUES (%s)", ["my secret"]),
            ("SELECT 'my secret'::int", None),
            ("SELECT '{my secret'::jsonb", None),
            ("DO $$ BEGIN RAISE WARNING 'my secret'; RAISE 'my secret'; END $$", None),
            ("SELECT pg_terminate_backend(pg_backend_pid()), pg_sleep(5), 'my secret'", None),
        ]:
            with pytest.raises(psycopg.Error):
                connection.execute(statement, parameters)
    server.stop()
    logs = "".join(log.read_text() for log in server.home.rglob("*.log"))
    assert "terminating connection" in logs
    assert "secret" not in logs

    old_log = server.home / "data" / "log" / "old.log"
    old_log.touch()
    os.utime(old_log, (0, 0))
    (server.home / "password").unlink()
    new_url = server.start()
    assert new_url != url
    assert not old_log.exists()
    with psycopg.connect(new_url) as connection:
        assert connection.execute("SELECT body FROM ticket").fetchall() == [("my secret",)]

    server.stop()
    with (server.home / "data" / "postgresql.conf").open("a") as configuration:
        configuration.write("shared_buffers = plenty\n")
    with pytest.raises(UserError, match=r"(?s)did not start.*shared_buffers.*BACKSCORE_DATABASE_URL"):
        server.start()


@as_root
def test_under_root_it_cannot_read_roots_files_and_others_of_its_account_cannot_read_its_own(private, tmp_path):
    (tmp_path / "secret").write_text("root's")
    (tmp_path / "secret").chmod(0o600)
    server, nobody = private(PrivatePostgres), pwd.getpwnam("nobody")
    with psycopg.connect(server.start(), autocommit=True) as connection:
        assert connection.execute("show max_connections").fetchone() == ("300",)
        for path in (tmp_path / "secret", "../password"):
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                connection.execute("select pg_read_file(%s)", [str(path)])
        through_proc = ["cat", f"/proc/{connection.info.backend_pid}/cwd/PG_VERSION"]
        assert subprocess.run(through_proc, capture_output=True).returncode == 0
        other = subprocess.run(through_proc, capture_output=True, user=nobody.pw_uid, group=nobody.pw_gid)
        assert other.returncode == 1


@as_root
def test_an_ordinary_user_can_run_it_and_root_keeps_out_of_their_folder():
    programs, user = postgres_bin(), pwd.getpwnam("nobody")
    if not all(folder.stat().st_mode & 0o001 for folder in programs.parents):
        pytest.skip("only root can reach this Postgres")
    # The interpreter may be out of the user's reach, so it imports first and gives up root afterwards.
    script = f"""
import encodings.idna, os, pathlib, sys, psycopg
from backscore.runtime.servers.postgres import PrivatePostgres
os.setgroups([]); os.setgid({user.pw_gid}); os.setuid({user.pw_uid})
server = PrivatePostgres(pathlib.Path(sys.argv[1]))
try:
    print(psycopg.connect(server.start()).execute("SELECT 6 * 7").fetchone()[0])
finally:
    print(server.stop())
"""
    with tempfile.TemporaryDirectory(dir="/tmp") as project:
        shutil.chown(project, user.pw_uid)
        folder = Path(project, ".backscore")
        environment = {**os.environ, "PATH": str(programs)}
        result = subprocess.run([sys.executable, "-c", script, folder], env=environment, capture_output=True, text=True)
        assert result.stdout == "42\nTrue\n", result.stderr
        with pytest.raises(UserError, match="belongs to another user"):
            PrivatePostgres(folder).start()


@as_root
def test_root_without_a_way_to_switch_users_is_told_what_to_do(private, monkeypatch):
    monkeypatch.setenv("PATH", str(postgres_bin()))
    with pytest.raises(UserError, match="as an ordinary user, or set BACKSCORE_DATABASE_URL"):
        private(PrivatePostgres).start()
