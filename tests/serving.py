"""`backscore serve` as a test calls it, and a receiver for webhooks."""

import base64
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
from standardwebhooks import Webhook

from backscore.core.database import Database
from backscore.runtime.servers.ports import pick_free
from backscore.web.server import Server
from tests.site import wait_for

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


class Web:
    def __init__(self, site, address):
        self.site, self.address = site, address
        self._clients = []

    def token(self, role, name=None):
        return self.site.cli("tokens", "create", role, name or role).out.strip()

    def client(self, role=None, name=None, **headers):
        """Without a role, it has no token."""
        if role:
            headers["authorization"] = f"Bearer {self.token(role, name)}"
        limits = httpx.Limits(max_connections=None)
        options = {"trust_env": False, "timeout": 90, "verify": False}  # plain HTTP, so no certificates need loading
        self._clients.append(httpx.Client(base_url=self.address, headers=headers, limits=limits, **options))
        return self._clients[-1]

    def link(self, name):
        return self.site.cli("tokens", "link", name, "--url", self.address).out.strip()

    def close(self):
        for client in self._clients:
            client.close()


@contextmanager
def serving(site):
    """The real server on a real port, in a thread of this process, which is quick to start."""
    database = Database(site.database_url)
    server = Server(database, "127.0.0.1", 0)
    web = Web(site, server.address)
    thread = threading.Thread(target=server.run_on_port)
    thread.start()
    try:
        yield web
    finally:
        web.close()
        server.handle_exit(0, None)
        thread.join()
        database.close()


def start_serve(site, *flags):
    """The command, as a process. Returns it with its address."""
    before = len(site.log) if (site.folder / "log").exists() else 0
    process = site.start("serve", *(flags or ("--port", 0)))
    return process, wait_for(lambda: re.search(r"Serving at (\S+):[\s\S]*sign", site.log[before:]))[1]


class Receiver:
    """Checks each signature with the specification's own library. `answer` gives the status for a message."""

    def __init__(self):
        self.port = pick_free()
        self.url = f"http://127.0.0.1:{self.port}/hook/private-part"
        self.answer = lambda message: 204
        self.tried, self.accepted = [], []

    def __enter__(self):
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["content-length"]))
                Webhook(SECRET).verify(body, dict(self.headers))
                message = json.loads(body) | {"id": self.headers["webhook-id"]}
                receiver.tried.append(message)
                status = receiver.answer(message)
                if status < 300:
                    receiver.accepted.append(message)
                self.send_response(status)
                self.send_header("content-length", "0")
                self.end_headers()

            def log_message(self, *arguments):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
        self._server.handle_error = lambda *_: None  # a sender that was killed leaves a broken pipe
        threading.Thread(target=self._server.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()

    @property
    def cases(self):
        return [message["data"]["case_id"] for message in self.accepted]
