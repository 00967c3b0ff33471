"""Reaching a server, and what is said when that fails."""

import socket
import ssl
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import trustme

from backscore.ardana.client import Ardana
from backscore.ardana.connection import Connection
from backscore.ardana.faults import ServerFault, SetupFault, TimedOut, UnclearFault
from tests.site import tickets
from tests.standin.launch import StandIn


class Healthy(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"status": "ok"}')


@pytest.fixture
def company_server(tmp_path):
    """The URL of a server whose certificate was signed by the authority in ca.pem."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with HTTPServer(("127.0.0.1", 0), Healthy) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}"
        server.shutdown()


def health(url):
    with Ardana(url, lambda: False) as ardana:
        return ardana.look_up("/health")


def test_a_company_certificate_is_refused_by_name_until_it_is_trusted(company_server, tmp_path, monkeypatch):
    with pytest.raises(SetupFault, match=r"certificate is not trusted \(unable to get local issuer.*trust store"):
        health(company_server)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert health(company_server) == {"status": "ok"}
    with pytest.raises(SetupFault, match=r"not trusted \(Hostname mismatch"):
        health(company_server.replace("127.0.0.1", "localhost"))


def test_https_to_a_plain_server_is_told_from_a_server_that_is_not_there(ardana):
    with pytest.raises(SetupFault, match="write http://"):
        health(ardana.url.replace("http", "https"))
    ardana.stop()
    with pytest.raises(ServerFault, match="Start Ardana"):
        health(ardana.url.replace("http", "https"))


def test_a_redirect_pauses_the_server_with_its_address_and_costs_no_case_an_attempt(site):
    site.apply()
    site.score()
    site.ardana.configure(fault="redirect")
    site.load(tickets(3))
    site.score()
    [(state, reason)] = site.sql("select state, reason from backscore.health where component = 'server'")
    assert state == "paused"
    assert reason.startswith("The server redirects to https://ardana.example, ")
    assert site.sql("select distinct attempts, outages from backscore.queue") == [(0, 0)]


@pytest.fixture
def raw_server():
    """Starts a server that hands each connection, once its request has begun, to the next of the given functions."""
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def serve(handlers):
            for handle in handlers:
                with listener.accept()[0] as peer, suppress(OSError):
                    handle(peer, peer.recv(4096))

        def start(*handlers):
            threading.Thread(target=serve, args=[handlers], daemon=True).start()
            return f"http://127.0.0.1:{listener.getsockname()[1]}"

        yield start


def echo_request_line(peer, request):
    line = request.partition(b"\r\n")[0]
    peer.sendall(b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n%b" % (len(line), line))


def test_a_connection_that_the_server_has_closed_is_replaced_and_no_proxy_is_used(raw_server, monkeypatch):
    closed = threading.Event()

    def answer_and_close(peer, request):
        echo_request_line(peer, request)
        peer.close()
        closed.set()

    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    with Connection(f"{raw_server(answer_and_close, echo_request_line)}/bücher", lambda: False) as connection:
        assert connection.send("GET", "/a", b"", 60).body == b"GET /b%C3%BCcher/a HTTP/1.1"
        closed.wait()
        assert connection.send("GET", "/b", b"", 60).status == 200


def test_a_reply_that_trickles_times_out_and_one_without_end_is_cut_off(raw_server):
    def trickle(peer, _):
        peer.sendall(b"HTTP/1.1 200 OK\r\ncontent-length: 100000\r\n\r\n")
        while peer.send(b" "):
            time.sleep(0.02)

    def flood(peer, _):
        peer.sendall(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n")
        while True:
            peer.sendall(b"10000\r\n%b\r\n" % bytes(2**16))

    with Connection(raw_server(trickle, flood, echo_request_line), lambda: False) as connection:
        with pytest.raises(TimedOut):
            connection.send("GET", "/", b"", 0.2)
        with pytest.raises(UnclearFault, match="over 4 MB"):
            connection.send("GET", "/", b"", 60)
        assert connection.send("GET", "/", b"", 60).status == 200


def test_a_refusal_is_read_though_the_server_did_not_wait_for_the_whole_body(raw_server):
    url = raw_server(lambda peer, _: peer.sendall(b"HTTP/1.1 413 Too Large\r\ncontent-length: 0\r\n\r\n"))
    with Connection(url, lambda: False) as connection:
        assert connection.send("POST", "/", bytes(30 * 2**20), 60).status == 413


def test_the_key_is_sent_and_one_that_cannot_be_is_refused_without_showing_it(monkeypatch):
    with StandIn(api_key="secret") as server:
        monkeypatch.setenv("ARDANA_API_KEY", "secret\n")
        with Ardana(server.url, lambda: False) as ardana:
            assert ardana.listing()
        monkeypatch.setenv("ARDANA_API_KEY", "secret\nsecret")
        with pytest.raises(SetupFault, match="holds a line break") as refusal:
            health(server.url)
    assert "secret" not in str(refusal.value)
