"""Redis as people really name it: over TLS, on a socket, with a database number, in cluster mode."""

import socket
import subprocess
from contextlib import ExitStack, closing

import pytest
import trustme
from kombu import Connection
from kombu.exceptions import OperationalError
from redis import Redis

from backscore.runtime.broker import broker_settings
from backscore.runtime.servers.programs import redis_server
from tests.site import tickets, wait_for


@pytest.fixture
def redis_with(tmp_path):
    """Starts a Redis with these options, in which {port} is a free port. Returns that port."""

    def start(*options):
        with closing(socket.create_server(("127.0.0.1", 0))) as free:
            port = free.getsockname()[1]
        command = [redis_server(), "--bind", "127.0.0.1", "--save", "", "--logfile", "log"]
        command += [str(each).format(port=port) for each in options]
        running.callback(running.enter_context(subprocess.Popen(command, cwd=tmp_path)).kill)
        wait_for(lambda: (tmp_path / "log").exists() and "to accept connections" in (tmp_path / "log").read_text())
        return port

    with ExitStack() as running:
        yield start


def scores_through(site, url):
    site.redis_url = url
    site.load(tickets(3, labelled=False))
    site.shell("run", "--until-idle", "--processes", 1)
    return site.progress().scored == 3


def test_tls_works_and_workers_verify_the_certificate(site, redis_with, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    files = ["--tls-cert-file", "server.pem", "--tls-key-file", "server.pem", "--tls-auth-clients", "no"]
    port = redis_with("--port", 0, "--tls-port", "{port}", *files, "--requirepass", "p@ss/word")
    url = f"rediss://:p%40ss%2Fword@127.0.0.1:{port}/0"

    trusting = f"?ssl_ca_certs={tmp_path / 'ca.pem'}"
    for unverified in (url, url.replace("127.0.0.1", "localhost") + trusting):
        settings = broker_settings(unverified, "an id")
        worker = Connection(settings["broker_url"], ssl=settings["broker_use_ssl"])
        with worker, pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
            worker.ensure_connection(max_retries=0)
    site.redis_url = url
    assert "certificate is not trusted" in site.refused("run")
    assert scores_through(site, url + trusting)


@pytest.mark.parametrize("form", ["redis://:secret@127.0.0.1:{port}?db=3", "unix://:secret@{path}?db=3"])
def test_a_socket_and_a_database_number_work(site, redis_with, tmp_path_factory, form):
    path = tmp_path_factory.mktemp("short") / "redis.sock"
    port = redis_with("--port", "{port}", "--unixsocket", path, "--requirepass", "secret")
    assert scores_through(site, form.format(port=port, path=path))
    with Redis(port=port, password="secret") as redis:
        assert list(redis.info("keyspace")) == ["db3"]


def test_cluster_mode_and_sentinel_are_refused_by_name(site, redis_with):
    with closing(socket.create_server(("127.0.0.1", 0))) as free:
        bus = free.getsockname()[1]
    port = redis_with("--port", "{port}", "--cluster-enabled", "yes", "--cluster-port", bus)
    for url, cause in ((f"redis://127.0.0.1:{port}", "cluster mode"), (f"sentinel://127.0.0.1:{port}", "Sentinel")):
        site.redis_url = url
        assert cause in site.refused("run", "--until-idle")
