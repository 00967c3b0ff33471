"""A Redis that keeps nothing on disk: its messages are only wake-ups."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

from backscore.runtime.servers import ports
from backscore.runtime.servers.files import write_private
from backscore.runtime.servers.programs import redis_server
from backscore.runtime.servers.server import Command, PrivateServer

# With a handful of keys, Redis needs its housekeeping (hz) only half as often, which is most of its cost when idle.
CONFIGURATION = """\
bind {host}
port {port}
requirepass {password}
save ""
appendonly no
hz 5
loglevel notice
"""


class PrivateRedis(PrivateServer):
    name = "Redis"
    url_variable = "BACKSCORE_REDIS_URL"
    stop_signal = signal.SIGTERM

    def exists(self) -> bool:
        return self._password_file.exists()

    def _url(self) -> str:
        return f"redis://:{self._password()}@{ports.LOOPBACK}:{self._port()}/0"

    @contextmanager
    def _prepared(self) -> Iterator[Command]:
        program = redis_server()
        self._ensure_password()
        configuration = CONFIGURATION.format(host=ports.LOOPBACK, port=self._port(), password=self._password())
        write_private(self.home / "redis.conf", configuration)
        yield Command([str(program), "redis.conf"])

    def _is_ready(self) -> bool:
        # Redis says so only once the port is its own. A PING would show the password to whoever else had it.
        return b"ready to accept connections" in self._output.read_bytes().lower()
