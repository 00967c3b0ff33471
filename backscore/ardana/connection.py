"""One HTTP connection, with one request at a time.

It uses the standard library's client, which takes a fraction of the time of others for each request. That client knows
no proxy and follows no redirect, so tickets go to the listed server and nowhere else.
"""

import contextlib
import math
import os
import select
import socket
import ssl
import threading
import time
from collections.abc import Callable
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import NamedTuple, Self
from urllib.parse import quote, urlsplit

import truststore

from backscore.ardana import refusals
from backscore.ardana.faults import Cancelled, SetupFault, TimedOut, UnclearFault

CONNECT_SECONDS = 3
SLOW_SECONDS = 2
# Servers close an idle connection after about five seconds, and might do so just as a request is on its way.
IDLE_SECONDS = 4
# An answer takes a few hundred bytes.
LARGEST_REPLY = 4 * 2**20

# A machine that lost power sends nothing, and a long wait for its answer would never learn of that.
_KEEPALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), seconds)
    for name, seconds in (("TCP_KEEPIDLE", 5), ("TCP_KEEPINTVL", 2), ("TCP_KEEPCNT", 4))
    if hasattr(socket, name)
]

# Called when a reply has taken SLOW_SECONDS, or half its time. It returns seconds to add to that time.
WhenSlow = Callable[[], float]


class Reply(NamedTuple):
    status: int
    body: bytes
    location: str


class Connection:
    """Hangs up when `cancelled()` turns true or a request's time is over, however slowly its bytes come."""

    def __init__(self, url: str, cancelled: Callable[[], bool]) -> None:
        parts = urlsplit(url)
        self._http = HTTPConnection(parts.netloc, timeout=CONNECT_SECONDS)
        if parts.scheme == "https":
            # What the system trusts, which is where a company puts its own certificate authority.
            trusted = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            self._http = HTTPSConnection(parts.netloc, timeout=CONNECT_SECONDS, context=trusted)
        self._base_path = quote(parts.path, safe="/%:@")
        self._key = os.environ.get("ARDANA_API_KEY", "").strip()
        self._cancelled = cancelled
        self._socket: socket.socket | None = None
        self._deadline = math.inf
        self._used_at = -math.inf
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._http.close()

    def send(self, method: str, path: str, body: bytes, timeout: float, when_slow: WhenSlow | None = None) -> Reply:
        if self._cancelled():
            raise Cancelled
        headers = self._headers()
        opened = self._open_socket()
        began = time.monotonic()
        self._deadline = began + timeout
        try:
            # A server may refuse a large body, and hang up, before it is all sent.
            with contextlib.suppress(ConnectionError):
                self._http.request(method, self._base_path + path, body, headers)
            if when_slow and not _is_readable(opened, min(SLOW_SECONDS, timeout / 2)):
                self._deadline = math.inf  # nobody hangs up while the extension is being worked out
                self._deadline = began + timeout + when_slow()
            return self._read_reply()
        except (OSError, HTTPException):
            if self._cancelled():
                raise Cancelled from None
            if time.monotonic() > self._deadline:
                waited = self._deadline - began
                raise TimedOut(f"No answer within {waited:,.0f} s. Raise `timeout`, or set `max_chars`.") from None
            raise UnclearFault("The connection was dropped.") from None
        finally:
            self._deadline = math.inf

    def _headers(self) -> dict[str, str]:
        if not (self._key.isascii() and self._key.isprintable()):
            raise SetupFault("ARDANA_API_KEY holds a line break or another character that cannot be sent. Set it anew.")
        return {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {self._key}"} if self._key else {})

    def _open_socket(self) -> socket.socket:
        """The last one if its reply was read to the end just now, or else a new one."""
        last: socket.socket | None = self._http.sock
        is_fresh = time.monotonic() < self._used_at + IDLE_SECONDS
        self._used_at = -math.inf
        if last and is_fresh and not _is_readable(last, 0):  # with no request open, only its end can be read
            return last
        self._http.close()
        try:
            self._http.connect()
            opened: socket.socket = self._http.sock
            opened.settimeout(None)
            for option in _KEEPALIVE:
                opened.setsockopt(*option)
        except OSError as error:
            raise refusals.not_connected(error) from None
        self._socket = opened
        return opened

    def _read_reply(self) -> Reply:
        with self._http.getresponse() as response:
            body = response.read(LARGEST_REPLY + 1)
            if len(body) > LARGEST_REPLY:
                raise UnclearFault(f"The reply is over {LARGEST_REPLY // 2**20} MB. Is this URL an Ardana server?")
            if response.length:  # what is still missing of the announced length
                raise ConnectionError
            self._used_at = time.monotonic()
            return Reply(response.status, body, response.getheader("Location", ""))

    def _watch(self) -> None:
        while not self._closed.wait(0.1):
            if self._socket and (time.monotonic() > self._deadline or self._cancelled()):
                with contextlib.suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)


def _is_readable(opened: socket.socket, seconds: float) -> bool:
    arrival = select.poll()
    arrival.register(opened, select.POLLIN)
    return bool(arrival.poll(1000 * seconds))
