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

from backscore.ardana.answers import Answer, printable, read_answer
from backscore.ardana.faults import (
    Cancelled,
    CaseFault,
    Fault,
    QuestionFault,
    ServerFault,
    SetupFault,
    TimedOut,
    UnclearFault,
)
from backscore.core.contracts import Terms

SLOW_SECONDS = 2

# A machine that lost power sends nothing, and a long wait for its answer would never learn of that.
_KEEPALIVE = [(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)] + [
    (socket.IPPROTO_TCP, getattr(socket, name), seconds)
    for name, seconds in (("TCP_KEEPIDLE", 5), ("TCP_KEEPINTVL", 2), ("TCP_KEEPCNT", 4))
    if hasattr(socket, name)
]

_KEY_ADVICE = "Set ARDANA_API_KEY to the server's key."
_FAULTS: dict[int, tuple[type[Fault], str]] = {
    401: (SetupFault, f"The server refuses the API key. {_KEY_ADVICE}"),
    403: (SetupFault, f"The server wants an API key. {_KEY_ADVICE}"),
    404: (SetupFault, "The server does not know the model or the path. Check `model` and `servers` in the settings."),
    413: (CaseFault, "The text is too long for the model. Set `max_chars` on the question to cut it."),
    422: (QuestionFault, "The server rejects the question. Mend it in the settings and run `backscore apply`."),
    429: (ServerFault, "The server is busy."),
    503: (ServerFault, "The server is busy."),
}


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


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
        self.when_slow: Callable[[], None] | None = None  # called when an answer has taken SLOW_SECONDS so far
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
        body = orjson.dumps(
            {"model": model, "state": text, "questions": {terms.question: orjson.Fragment(terms.asked)}}
        )
        began = time.monotonic()
        status, content = self._send("POST", self._scoring_url, body, timeout)
        if status == 200:
            return read_answer(content, terms, (time.monotonic() - began) * 1000)
        kind, meaning = _FAULTS.get(status, (UnclearFault, "The server could not answer."))
        detail = "" if private else f": {printable(content.decode(errors='replace'))}"
        raise kind(f"{meaning} (HTTP {status}{detail})")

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
        self._deadline = time.monotonic() + timeout
        try:
            with contextlib.closing(self._transport.handle_request(request)) as response:
                return response.status_code, b"".join(cast(httpx.SyncByteStream, response.stream))
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            raise ServerFault(
                f"Cannot connect ({printable(str(error)) or 'timed out'}). "
                "Start Ardana with `ardana serve`, or correct `servers` in the settings."
            ) from None
        except httpx.HTTPError:
            if self._cancelled():
                raise Cancelled from None
            if time.monotonic() > self._deadline:
                raise TimedOut(f"No answer within {timeout:g} s. Raise `timeout`, or set `max_chars`.") from None
            raise UnclearFault("The connection was dropped.") from None
        finally:
            self._deadline = math.inf

    def _trace(self, event: str, details: dict[str, Any]) -> None:
        if event in ("connection.connect_tcp.complete", "connection.start_tls.complete"):
            self._socket = details["return_value"].get_extra_info("socket")
        elif event == "http11.receive_response_headers.started" and self.when_slow and self._socket:
            arrival = select.poll()
            arrival.register(self._socket, select.POLLIN)
            if not arrival.poll(SLOW_SECONDS * 1000):
                self.when_slow()

    def _watch(self) -> None:
        while not self._closed.wait(0.1):
            if self._socket and (time.monotonic() > self._deadline or self._cancelled()):
                with contextlib.suppress(OSError):
                    self._socket.shutdown(socket.SHUT_RDWR)
