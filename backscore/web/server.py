"""Listening on a port, and serving until a signal comes."""

import contextlib
import socket
from ipaddress import ip_address
from types import FrameType

import uvicorn

from backscore.core.database import Database
from backscore.core.errors import UserError
from backscore.web.app import build_app
from backscore.web.cases import Cases
from backscore.web.labelling.rounds import Rounds


class Server(uvicorn.Server):
    """It holds its port from the start, so that a link printed before `run_on_port` works when it is opened."""

    def __init__(self, database: Database, host: str, port: int) -> None:
        self._listener = _listen(host, port)
        self._cases, self._rounds = Cases(database), Rounds(database)
        super().__init__(
            uvicorn.Config(
                build_app(database, self._cases, self._rounds),
                log_config=None,
                access_log=False,  # a sign-in link's code is in its URL
                server_header=False,
                ws="none",
                timeout_graceful_shutdown=5,
            )
        )

    @property
    def address(self) -> str:
        """Where a browser on this machine finds it."""
        host, port = self._listener.getsockname()[:2]
        host = "127.0.0.1" if host == "0.0.0.0" else "::1" if host == "::" else host
        return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"

    @property
    def is_on_loopback(self) -> bool:
        return ip_address(self._listener.getsockname()[0]).is_loopback

    def run_on_port(self) -> None:
        with self._listener, contextlib.closing(self._rounds):
            self.run([self._listener])

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Unlike uvicorn's, it lets the process end with status 0. A second signal ends it at once."""
        self.force_exit = self.should_exit
        self.should_exit = self._cases.closing = True


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except (OSError, TypeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise UserError(f"Cannot listen on {host}, port {port}: {cause}. Choose another --host or --port.") from None
