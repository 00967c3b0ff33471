import socket
import subprocess
import sys

import httpx
import pytest

from tests.standin.launch import StandIn


def test_a_stopped_server_refuses_and_comes_back_as_it_was(ask):
    with StandIn() as server:
        url = server.url
        server.configure(profile="other")
        server.stop()
        with pytest.raises(httpx.ConnectError):
            ask(server)
        server.start()
        assert (server.url, ask(server).json()["model"]) == (url, "other")
    with pytest.raises(httpx.ConnectError):
        ask(server)


def test_a_renewed_server_has_forgotten_its_behaviour_and_counts(ask):
    with StandIn() as server:
        server.configure(plain=True)
        assert ask(server).is_success
        server.renew()
        assert not server.asked()
        assert httpx.get(f"{server.url}/health", trust_env=False).json()["x_loaded"] == []


def test_it_exits_when_its_parent_is_killed():
    script = "from tests.standin.launch import StandIn; s = StandIn(); s.start(); print(s.url, flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        port = int(parent.stdout.readline().rpartition(b":")[2])
        with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
            connection.sendall(b"GET /health HTTP/1.1\r\n\r\n")
            assert connection.recv(1000).startswith(b"HTTP/1.1 200")
            parent.kill()
            assert connection.recv(1000) == b""


def test_a_taken_port_gets_one_line(stand_in):
    command = [sys.executable, "-m", "tests.standin", "--port", stand_in.url.rpartition(":")[2]]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith("Cannot listen on port")
    assert result.stderr.count("\n") == 1
