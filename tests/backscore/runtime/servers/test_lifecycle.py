"""What the private Postgres and Redis promise alike."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest
import redis

from backscore.core.errors import UserError
from backscore.runtime.servers.postgres import PrivatePostgres
from backscore.runtime.servers.redis import PrivateRedis

pytestmark = pytest.mark.parametrize("kind", [PrivatePostgres, PrivateRedis])


def process_at(url):
    """The server process that answers at a URL."""
    if url.startswith("redis"):
        with redis.from_url(url) as client:
            return psutil.Process(client.info()["process_id"])
    with psycopg.connect(url) as connection:
        return psutil.Process(connection.info.backend_pid).parent()


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE or not process.is_running()
    return True


def kill(process, url):
    process.kill()
    with suppress(ConnectionError):
        while True:
            socket.create_connection(("127.0.0.1", urlsplit(url).port)).close()


def test_racing_commands_get_one_private_server_that_outlives_their_ctrl_c(private, kind):
    server = private(kind, "a project's folder, with spaces and ü/" + "long " * 40 + "name")
    script = (
        f"import sys, pathlib; from {kind.__module__} import {kind.__name__} as Server\n"
        "print(Server(pathlib.Path(sys.argv[1])).start(), flush=True); sys.stdin.read()"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    commands = [
        subprocess.Popen([sys.executable, "-c", script, server.folder], text=True, start_new_session=True, **pipes)
        for _ in range(3)
    ]
    urls = {command.stdout.readline().strip() for command in commands}
    for command in commands:
        os.killpg(command.pid, signal.SIGINT)
        command.communicate()

    (url,) = urls
    process, address = process_at(url), urlsplit(url)
    assert server.start() == url
    assert process_at(url) == process

    assert server.folder.stat().st_mode & 0o777 == 0o700
    assert (server.folder / ".gitignore").read_text() == "*\n"
    holders = [path for path in server.home.iterdir() if path.is_file() and address.password in path.read_text()]
    assert {path.stat().st_mode & 0o777 for path in holders} == {0o600}
    assert address.password not in " ".join(process.cmdline())
    assert [entry.laddr for entry in process.net_connections() if entry.status == "LISTEN"] == [
        ("127.0.0.1", address.port)
    ]
    assert not any(entry.laddr for entry in process.net_connections("unix"))
    with pytest.raises((psycopg.OperationalError, redis.AuthenticationError), match="password"):
        process_at(url.replace(address.password, "wrong"))


def test_a_dead_server_is_revived_and_a_stopped_one_is_not(private, kind):
    server = private(kind)
    assert (server.exists(), server.stop(), server.revive(), server.folder.exists()) == (False,) * 4

    url = server.start()
    first = process_at(url)
    assert not server.revive()
    kill(first, url)
    assert server.revive()
    assert process_at(url) != first

    assert server.stop()
    assert (server.stop(), server.revive(), server.exists()) == (False, False, True)
    with socket.create_server(("127.0.0.1", urlsplit(url).port)):
        moved_url = server.start()
    assert urlsplit(moved_url).port != urlsplit(url).port

    kill(process_at(moved_url), moved_url)
    assert not server.stop()
    assert not server.revive()
    assert server.start() == moved_url


def test_a_copied_folder_leaves_the_original_alone_and_a_moved_one_takes_its_server_along(private, kind):
    original, copy, unused_copy, moved = (private(kind, name) for name in ("original", "copy", "unused", "moved"))
    url = original.start()
    process = process_at(url)
    # Both copies name the original's live process in their pid files.
    shutil.copytree(original.folder, copy.folder)
    shutil.copytree(original.folder, unused_copy.folder)

    assert not unused_copy.stop()
    assert process_at(copy.start()) != process
    assert copy.stop()
    assert process_at(url) == process

    original.folder.parent.rename(moved.folder.parent)
    assert not original.stop()
    assert moved.start() == url
    assert moved.stop()
    assert unused_copy.start() != url
    assert has_ended(process)


def test_a_folder_that_cannot_be_made_is_refused_with_the_way_out(private, kind, tmp_path):
    (tmp_path / "project").write_text("a file")
    with pytest.raises(UserError, match=f"Not a directory.*set {kind.url_variable}"):
        private(kind).start()
