"""Reaching a server through TLS, and what is said when that fails."""

import shutil
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from backscore.ardana.client import Ardana
from backscore.ardana.faults import ServerFault, SetupFault
from tests.site import tickets


class Healthy(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b'{"status": "ok"}')


@pytest.fixture
def company_server(tmp_path):
    """The URL of a server whose certificate, in certificate.pem, no public authority has signed."""
    if not shutil.which("openssl"):
        pytest.skip("needs openssl on PATH")
    key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem"
    command = f"openssl req -x509 {key} -subj /CN=company -addext subjectAltName=IP:127.0.0.1 -out certificate.pem"
    subprocess.run(command.split(), cwd=tmp_path, capture_output=True, check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "certificate.pem", tmp_path / "key.pem")
    with HTTPServer(("127.0.0.1", 0), Healthy) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}"
        server.shutdown()


def health(url):
    with Ardana(url, lambda: False) as ardana:
        return ardana.look_up("/health")


def test_a_company_certificate_is_refused_by_name_until_it_is_trusted(company_server, tmp_path, monkeypatch):
    with pytest.raises(SetupFault, match=r"certificate is not trusted \(self.signed.*trust store"):
        health(company_server)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "certificate.pem"))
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
