"""One HTTP/1.1 connection.

It sits directly on the parser because the stand-in has to be cheap, to notice a caller hanging up, and to break the
protocol on purpose. Pipelining is not supported.
"""

import asyncio
from collections.abc import Callable
from http import HTTPStatus
from typing import cast

import httptools
import orjson

STATUS_LINES = {status.value: f"HTTP/1.1 {status.value} {status.phrase}\r\n".encode() for status in HTTPStatus}
JSON = b"content-type: application/json\r\n"
HTML = b"content-type: text/html; charset=utf-8\r\n"


class Connection(asyncio.Protocol):
    def __init__(self, on_request: Callable[["Connection"], None]) -> None:
        self._on_request = on_request
        self._parser = httptools.HttpRequestParser(self)
        self._keep_alive = True
        # Called once, when the present request has been answered or its caller has gone.
        self.on_settled: Callable[[], None] | None = None
        self.on_message_begin()

    @property
    def route(self) -> tuple[bytes, bytes]:
        return self._parser.get_method(), self._url.partition(b"?")[0]

    @property
    def body(self) -> bytes:
        return b"".join(self._chunks)

    def send_json(self, status: int, content: object, headers: bytes = b"") -> None:
        self.send(status, JSON + headers, orjson.dumps(content))

    def send(self, status: int, headers: bytes, body: bytes, *, cut: bool = False) -> None:
        self._settle()
        if self._transport.is_closing():
            return
        sent = body[: len(body) // 2] if cut else body
        self._transport.write(b"%b%bcontent-length: %d\r\n\r\n%b" % (STATUS_LINES[status], headers, len(body), sent))
        if cut or not self._keep_alive:
            self.close()

    def close(self) -> None:
        self._settle()
        self._transport.close()

    def _settle(self) -> None:
        if self.on_settled:
            self.on_settled()
            self.on_settled = None

    # Called by the event loop.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        try:
            self._parser.feed_data(data)
        except httptools.HttpParserCallbackError:
            raise
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            self._keep_alive = False
            self.send(400, b"", b"")

    def eof_received(self) -> None:
        self._settle()

    def connection_lost(self, exc: Exception | None) -> None:
        self._settle()

    # Called by the parser.

    def on_message_begin(self) -> None:
        self._url = b""
        self._chunks: list[bytes] = []
        self.authorization: bytes | None = None

    def on_url(self, url: bytes) -> None:
        self._url += url

    def on_header(self, name: bytes, value: bytes) -> None:
        if name.lower() == b"authorization":
            self.authorization = value

    def on_body(self, body: bytes) -> None:
        self._chunks.append(body)

    def on_message_complete(self) -> None:
        self._keep_alive = self._parser.should_keep_alive()
        self._settle()
        self._on_request(self)
