"""Asking one Ardana server, one request at a time."""

import contextlib
import time
from collections.abc import Callable
from typing import Any

import orjson

from backscore.ardana import refusals
from backscore.ardana.answers import Answer, read_answer
from backscore.ardana.connection import Connection, WhenSlow
from backscore.ardana.faults import ServerFault
from backscore.ardana.names import Listed, offline_name, read_listing
from backscore.core.contracts import Terms

LOOK_UP_SECONDS = 10


class Ardana(Connection):
    def __init__(self, url: str, cancelled: Callable[[], bool]) -> None:
        super().__init__(url, cancelled)
        self.url = url
        self._offline_names: dict[str, str] = {}

    def ask(
        self,
        model: str,
        terms: Terms,
        text: str,
        timeout: float,
        *,
        private: bool = True,
        when_slow: WhenSlow | None = None,
    ) -> Answer:
        """An error body may quote the text, so it goes into the fault only when the text is not `private`."""
        name, question = self._offline_names.get(model, model), {terms.question: orjson.Fragment(terms.asked)}
        body = orjson.dumps({"model": name, "state": text, "questions": question})
        began = time.monotonic()
        reply = self.send("POST", "/v1/systemone", body, timeout, when_slow)
        if reply.status == 200:
            return read_answer(reply.body, terms, (time.monotonic() - began) * 1000)
        if reply.status == 404:
            listing = self.listing()
            if name != model or not (canonical := offline_name(model, listing)):
                raise refusals.unknown_model(model, listing)
            self._offline_names[model] = canonical
            return self.ask(model, terms, text, timeout, private=private, when_slow=when_slow)
        if 300 <= reply.status < 400:
            raise refusals.redirected(reply.status, reply.location)
        raise refusals.refused(reply.status, b"" if private else reply.body)

    def listing(self) -> list[Listed]:
        return read_listing(self.look_up("/v1/models"))

    def look_up(self, path: str) -> dict[str, Any]:
        """A JSON object that describes the server; empty when the server has no such page."""
        reply = self.send("GET", path, b"", LOOK_UP_SECONDS)
        if reply.status >= 500:
            raise ServerFault(f"The server could not answer {path}. (HTTP {reply.status})")
        with contextlib.suppress(orjson.JSONDecodeError):
            if reply.status == 200 and isinstance(found := orjson.loads(reply.body), dict):
                return found
        return {}
