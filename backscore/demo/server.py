"""The demo's stand-in for Ardana: classifiers behind Ardana's protocol. It says that its scores are synthetic."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import orjson

from backscore.demo.classifier import Classifier, Truth
from backscore.demo.protocol import HEALTH, PROFILE, outcomes, written_answer


@contextmanager
def stand_in(truths: Mapping[str, Truth]) -> Iterator[str]:
    """Serves on a free port of this machine, and yields the URL. A question not named in `truths` gets even odds."""
    classifiers = {question: Classifier(truth) for question, truth in truths.items()}
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, classifiers)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, classifiers: Mapping[str, Classifier], *arguments: Any) -> None:
        self._classifiers = classifiers
        with suppress(ConnectionError):  # a worker that stops hangs up
            super().__init__(*arguments)

    def do_GET(self) -> None:
        self._reply(HEALTH if self.path == "/health" else {"models": []})

    def do_POST(self) -> None:
        request = orjson.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answers = {name: self._answer(name, asked, request["state"]) for name, asked in request["questions"].items()}
        self._reply({"model": PROFILE, "answers": answers, "usage": {"input_tokens": 0, "output_tokens": 0}})

    def log_message(self, *_: object) -> None:
        """A line for each ticket would bury what the demo prints."""

    def _answer(self, name: str, question: Mapping[str, Any], text: str) -> dict[str, Any]:
        possible = outcomes(question)
        if name not in self._classifiers:
            return written_answer(question, [1 / len(possible)] * len(possible))
        found = self._classifiers[name].probabilities(text)
        return written_answer(question, [found.get(outcome, 0.0) for outcome in possible])

    def _reply(self, content: Mapping[str, Any]) -> None:
        body = orjson.dumps(content)
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
