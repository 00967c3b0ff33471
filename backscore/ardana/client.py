"""One connection to one Ardana server, with one request at a time."""

import contextlib
import math
import os
import select
import socket
import ssl
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any, Self, cast

import httpx
import orjson
import truststore

from backscore.ardana import refusals
from backscore.ardana.answers import Answer, read_answer
from backscore.ardana.faults import Cancelled, ServerFault, TimedOut, UnclearFault
from backscore.ardana.names import Listed, offline_name, read_listing
from backscore.core.contracts import Terms

SLOW_SECONDS = 2
# An answer takes a few hundred bytes.
LARGEST_REPLY = 4 * 2**20

# A machine that lost power sends nothing, and a long wait for its answer would never learn of that.
_KEEPALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), seconds)
    for name, seconds in (("TCP_KEEPIDLE", 5), ("TCP_KEEPINTVL", 2), ("TCP_KEEPCNT", 4))
    if hasattr(socket, name)
]


@cache
def _tls() -> ssl.SSLContext:
    """Trusts what the system trusts, which is where a company puts its own certificate authority."""
    return truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


class Ardana:
    """Hangs up when `cancelled()` turns true or a request's time is over, however slowly its bytes come."""

    def __init__(self, url: str, cancelled: Callable[[], bool]) -> None:
        self.url = url
        self._cancelled = cancelled
        # A bare transport knows no proxy, so HTTP_PROXY cannot draw tickets away, and it costs less than a client.
        self._scoring_url = httpx.URL(f"{url}/v1/systemone")
        verify = self._scoring_url.scheme != "http" and _tls()
        self._transport = httpx.HTTPTransport(verify=verify, socket_options=_KEEPALIVE)
        self._headers = [(b"Host", self._scoring_url.netloc), (b"Content-Type", b"application/json")]
        if key := os.environ.get("ARDANA_API_KEY", "").strip():
            self._headers.append((b"Authorization", b"Bearer " + os.fsencode(key)))
        self._extensions = {"timeout": {"connect": 3.0}, "trace": self._trace}
        self._socket: socket.socket | None = None
        # Called when an answer has taken SLOW_SECONDS, or half its time. It returns seconds to add to that time.
        self.when_slow: Callable[[], float] | None = None
        self._offline_names: dict[str, str] = {}
        self._deadline = math.inf
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._transport.close()

    def ask(self, model: str, terms: Terms, text: str, timeout: float, *, private: bool = True) -> Answer:
        """An error body may quote the text, so it goes into the fault only when the text is not `private`."""
        name, question = self._offline_names.get(model, model), {terms.question: orjson.Fragment(terms.asked)}
        body = orjson.dumps({"model": name, "state": text, "questions": question})
        began = time.monotonic()
        status, content = self._send("POST", self._scoring_url, body, timeout)
        if status == 200:
            return read_answer(content, terms, (time.monotonic() - began) * 1000)
        if status == 404:
            listing = self.listing()
            if name != model or not (canonical := offline_name(model, listing)):
                raise refusals.unknown_model(model, listing)
            self._offline_names[model] = canonical
            return self.ask(model, terms, text, timeout, private=private)
        raise refusals.refused(status, b"" if private else content)

    def listing(self) -> list[Listed]:
        return read_listing(self.look_up("/v1/models"))

    def look_up(self, path: str) -> dict[str, Any]:
        """A JSON object that describes the server; empty when the server has no such page."""
        status, content = self._send("GET", httpx.URL(self.url + path), b"", 10)
        if status >= 500:
            raise ServerFault(f"The server could not answer {path}. (HTTP {status})")
        with contextlib.suppress(orjson.JSONDecodeError):
            if status == 200 and isinstance(found := orjson.loads(content), dict):
                return found
        return {}

    def _send(self, method: str, url: httpx.URL, body: bytes, timeout: float) -> tuple[int, bytes]:
        # As streams, request and response skip httpx's guessing of headers and encodings, a tenth of a request's cost.
        headers = [*self._headers, (b"Content-Length", b"%d" % len(body))]
        request = httpx.Request(
            method, url, headers=headers, stream=httpx.ByteStream(body), extensions=self._extensions
        )
        if self._cancelled():
            raise Cancelled
        began = time.monotonic()
        self._deadline = began + timeout
        try:
            with contextlib.closing(self._transport.handle_request(request)) as response:
                if method == "POST" and 300 <= response.status_code < 400:
                    raise refusals.redirected(response.status_code, response.headers.get("location", ""))
                return response.status_code, _read_body(response)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise refusals.not_connected(error) from None
        except httpx.HTTPError:
            if self._cancelled():
                raise Cancelled from None
            if time.monotonic() > self._deadline:
                waited = self._deadline - began
                raise TimedOut(f"No answer within {waited:,.0f} s. Raise `timeout`, or set `max_chars`.") from None
            raise UnclearFault("The connection was dropped.") from None
        finally:
            self._deadline = math.inf

    def _trace(self, event: str, details: dict[str, Any]) -> None:
        if event in ("connection.connect_tcp.complete", "connection.start_tls.complete"):
            self._socket = details["return_value"].get_extra_info("socket")
        elif event == "http11.receive_response_headers.started" and self.when_slow and self._socket:
            arrival = select.poll()
            arrival.register(self._socket, select.POLLIN)
            if not arrival.poll(1000 * max(0, min(SLOW_SECONDS, (self._deadline - time.monotonic()) / 2))):
                # The watcher must not hang up while the extension is being worked out.
                deadline, self._deadline = self._deadline, math.inf
                self._deadline = deadline + self.when_slow()

    def _watch(self) -> None:
        while not self._closed.wait(0.1):
            if self._socket and (time.monotonic() > self._deadline or self._cancelled()):
                with contextlib.suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)


def _read_body(response: httpx.Response) -> bytes:
    body = bytearray()
    for chunk in cast(httpx.SyncByteStream, response.stream):
        body += chunk
        if len(body) > LARGEST_REPLY:
            raise UnclearFault(f"The reply is over {LARGEST_REPLY // 2**20} MB. Is this URL an Ardana server?")
    return bytes(body)
