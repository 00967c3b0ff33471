"""The life of a detached server that belongs to one project folder.

A pid proves nothing: it is reused after a reboot, and a copied folder names the original's. So the server inherits a
lock on a file in its folder. The kernel holds that lock for exactly as long as the server lives, and a copy of the
file is not locked.
"""

import fcntl
import os
import secrets
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from backscore.core.errors import UserError
from backscore.runtime.servers import ports
from backscore.runtime.servers.files import is_locked, locked, make_private_folder, write_private

# Crash recovery and the last checkpoint can each take minutes on a slow disk.
PATIENCE_SECONDS = 180
LAUNCH_ATTEMPTS = 3
# The shell exits at once, so the server is no child of the command and nobody has to reap it.
DETACH = '"$@" & echo $! > pid'


def server_environment() -> dict[str, str]:
    """The user's PG* variables and secrets are none of a server's business."""
    return {"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"}


@dataclass(frozen=True)
class Command:
    arguments: list[str]
    inherits: tuple[int, ...] = ()  # file descriptors


class PrivateServer(ABC):
    name: ClassVar[str]
    url_variable: ClassVar[str]
    stop_signal: ClassVar[signal.Signals]

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        self.home = self.folder / self.name.lower()
        self._password_file = self.home / "password"
        self._address_file = self.home / "address"
        # Only stop() removes it, which is how revive() tells a death from a stop.
        self._pid_file = self.home / "pid"
        self._alive_lock = self.home / "alive.lock"
        self._output = self.home / "output.log"

    def start(self) -> str:
        """Start the server unless it runs, and return its URL."""
        with self._turn():
            self._ensure_running()
            return self._url()

    def revive(self) -> bool:
        """Start the server again if it died rather than was stopped, and say whether it had."""
        if not self._pid_file.exists():
            return False
        with self._turn():
            return self._pid_file.exists() and self._ensure_running()

    def stop(self) -> bool:
        """Stop the server and say whether it was running."""
        if not self._pid_file.exists():
            return False
        with self._turn():
            was_running = False
            for _ in self._while_alive("stop"):
                # A killed server's children hold the lock a moment longer; only the server itself holds the port.
                if not was_running and ports.is_listening(self._port()) and (pid := self._pid()):
                    was_running = True
                    with suppress(ProcessLookupError):
                        os.kill(pid, self.stop_signal)
            self._clear_remains()
            self._pid_file.unlink(missing_ok=True)
            return was_running

    @abstractmethod
    def exists(self) -> bool:
        """Whether this folder has had a server set up in it."""

    @abstractmethod
    def _url(self) -> str: ...

    @abstractmethod
    def _prepared(self) -> AbstractContextManager[Command]:
        """Set up what the server needs on disk, and yield its command, to be run in `home`."""

    @abstractmethod
    def _is_ready(self) -> bool: ...

    def _clear_remains(self) -> None:
        """Remove what a dead server left in the way of the next one."""
        return

    def _logs(self) -> list[Path]:
        return [self._output]

    def _port(self) -> int:
        return int(self._address_file.read_text().partition("\n")[0])

    def _password(self) -> str:
        return self._password_file.read_text().strip()

    def _pid(self) -> int | None:
        try:
            return int(self._pid_file.read_text())
        except (FileNotFoundError, ValueError):
            return None

    def _ensure_password(self) -> None:
        if not self._password_file.exists():
            write_private(self._password_file, secrets.token_hex(24) + "\n")

    @contextmanager
    def _turn(self) -> Iterator[None]:
        """Let one command at a time look at or change the server."""
        try:
            make_private_folder(self.folder)
            self.home.mkdir(mode=0o700, exist_ok=True)
            with locked(self.home / "command.lock") as lock:
                try:
                    yield
                finally:
                    # Closing is not enough if another thread has forked a worker meanwhile.
                    fcntl.flock(lock, fcntl.LOCK_UN)
        except OSError as error:
            raise UserError(
                f"Cannot keep a private {self.name} in {self.folder}: {error}. "
                f"Work in a folder that you can write to, or set {self.url_variable}."
            ) from error

    def _while_alive(self, goal: str) -> Iterator[None]:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while is_locked(self._alive_lock):
            yield
            if time.monotonic() > deadline:
                raise UserError(
                    f"The private {self.name} (process {self._pid()}) did not {goal} within {PATIENCE_SECONDS} s. "
                    f"Read {self._logs()[-1]}, and try again when it has finished or you have ended it."
                )
            time.sleep(0.01)

    def _comes_up(self) -> bool:
        return any(self._is_ready() for _ in self._while_alive("become ready"))

    def _ensure_running(self) -> bool:
        """Say whether the server had to be launched."""
        if self._comes_up():
            return False
        for _ in range(LAUNCH_ATTEMPTS):
            self._clear_remains()
            self._choose_port()
            with self._prepared() as command:
                self._launch(command)
            if self._comes_up():
                return True
            # Another try helps only if someone took the port between our look and the server's bind.
            if ports.is_free(self._port()):
                break
        lines = [line for log in self._logs() for line in log.read_text(errors="replace").splitlines()[-4:]]
        said = "".join(f"  {line}\n" for line in lines)
        raise UserError(
            f"The private {self.name} did not start. Its log ends:\n{said}"
            f"Mend that and try again, or set {self.url_variable} to a server of your own."
        )

    def _choose_port(self) -> None:
        # A copy has the original's password. On the original's port it would get the original's clients as well.
        owner = str(self.home.stat().st_ino)
        port, _, last_owner = (self._address_file.read_text() if self._address_file.exists() else "").partition("\n")
        if last_owner != owner or not ports.is_free(int(port)):
            write_private(self._address_file, f"{ports.pick_free()}\n{owner}")

    def _launch(self, command: Command) -> None:
        with locked(self._alive_lock) as alive, self._output.open("wb") as output:
            subprocess.run(
                ["/bin/sh", "-c", DETACH, "sh", *command.arguments],
                cwd=self.home,
                env=server_environment(),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[alive, *command.inherits],
                start_new_session=True,
                check=False,
            )
