"""Runs the stand-in as a child process, and controls it."""

import os
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import replace
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self

import orjson

from backscore.core.errors import UserError
from tests.standin.behaviour import Behaviour
from tests.standin.stats import Stats

__all__ = ["StandIn", "Stats"]

ROOT = Path(__file__).parents[2]


class StandIn:
    def __init__(
        self,
        row_ms: float = 0,
        replay: Path | str | None = None,
        classifier: bool = False,
        api_key: str | None = None,
        model: str | None = None,
        **behaviour: Any,
    ) -> None:
        self._behaviour = Behaviour(row_ms=row_ms).changed(behaviour)
        self._api_key = api_key
        options = {"replay": replay and Path(replay).absolute(), "api-key": api_key, "model": model}
        self._options = [f"--{name}={value}" for name, value in options.items() if value]
        if classifier:
            self._options.append("--classifier")
        self._process: subprocess.Popen[bytes] | None = None
        self._reservation: socket.socket | None = None
        self._port = 0

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._end_process()
        if self._reservation:
            self._reservation.close()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._port}"

    def start(self) -> None:
        """Start unless running. After `stop` the port and the configuration are the same, and the counts are zero."""
        if self._process:
            return
        command = [sys.executable, "-m", "tests.standin", f"--port={self._port}", f"--parent={os.getpid()}"]
        command += [f"--behaviour={orjson.dumps(self._behaviour).decode()}", *self._options]
        with tempfile.TemporaryFile() as errors:
            # In its own session, so that Ctrl-C reaches its callers first and they can finish their requests.
            self._process = subprocess.Popen(
                command,
                cwd=ROOT,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=errors,
                start_new_session=True,
            )
            assert self._process.stdout
            with self._process.stdout as output:
                announcement = output.readline()
            if not announcement:
                self._end_process()
                errors.seek(0)
                raise UserError(f"The stand-in did not start. {errors.read().decode().strip()}")
        self._port = int(announcement.rpartition(b":")[2])
        self._behaviour = replace(self._behaviour, load_seconds=0)

    def stop(self) -> None:
        """End the server at once: open requests are dropped and new connections refused."""
        self._end_process()
        # A bound socket that does not listen keeps the port from other programs. Elsewhere it would keep it from us.
        if sys.platform == "linux" and self._port and not self._reservation:
            self._reservation = socket.socket()
            self._reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            self._reservation.bind(("127.0.0.1", self._port))

    def configure(self, **changes: Any) -> None:
        """Change the named fields of `Behaviour`, also while stopped."""
        self._behaviour = self._behaviour.changed(changes)
        if self._process:
            self._control("POST", "configure", changes)
            self._behaviour = replace(self._behaviour, load_seconds=0)

    def renew(self) -> None:
        """Be as a new stand-in with the default behaviour, without the cost of a new process."""
        self._behaviour = Behaviour()
        self.start()
        self._control("POST", "renew")

    def stats(self) -> Stats:
        return Stats(**self._control("GET", "stats"))

    def asked(self) -> Counter[str]:
        """How often each state arrived."""
        return Counter(self._control("GET", "asked"))

    def reset_stats(self) -> None:
        """Start `stats` and `asked` afresh."""
        self._control("POST", "reset")

    def _end_process(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None

    def _control(self, method: str, name: str, content: object = None) -> Any:
        if not self._process:
            raise UserError("The stand-in is not running. Call start() first.")
        headers = {"Authorization": f"Bearer {self._api_key}"} if self._api_key else {}
        with closing(HTTPConnection("127.0.0.1", self._port, timeout=60)) as connection:
            connection.request(method, f"/standin/{name}", orjson.dumps(content), headers)
            response = connection.getresponse()
            answer = orjson.loads(response.read())
        if response.status != 200:
            raise UserError(answer["detail"]["message"])
        return answer
