"""A Postgres cluster inside the project's folder."""

import secrets
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backscore.core.errors import UserError
from backscore.runtime.servers import ports, unprivileged
from backscore.runtime.servers.programs import postgres_bin
from backscore.runtime.servers.server import Command, PrivateServer, server_environment

# Not "backscore": a role finds the schema of its own name first, so the user's tables would land among ours.
ROLE = "postgres"
LOG_SECONDS = 6 * 24 * 3600

# Written once into postgresql.conf, so that the user can change them.
TUNING = """
shared_buffers = 256MB
work_mem = 16MB
max_wal_size = 2GB
random_page_cost = 1.1
jit = off
timezone = UTC
"""

# Given on the command line, where no configuration file overrides them.
FIXED_SETTINGS = {
    "listen_addresses": ports.LOOPBACK,
    "unix_socket_directories": "",
    # Enough for the highest `concurrency`, at three for each request in flight.
    "max_connections": "300",
    # Even an error's first line can quote a value. For this setting LOG ranks above ERROR, so errors stay out.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_statement": "none",
    "log_parameter_max_length": "0",
    "log_checkpoints": "off",
    # One file for each weekday, overwritten a week later.
    "logging_collector": "on",
    "log_filename": "%a.log",
    "log_rotation_age": "1d",
    "log_truncate_on_rotation": "on",
}


class PrivatePostgres(PrivateServer):
    name = "Postgres"
    url_variable = "BACKSCORE_DATABASE_URL"
    # A fast shutdown; SIGTERM would wait for every client to leave.
    stop_signal = signal.SIGINT

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._data = self.home / "data"
        self._postmaster_file = self._data / "postmaster.pid"

    def exists(self) -> bool:
        return (self._data / "PG_VERSION").exists()

    def _url(self) -> str:
        return f"postgresql://{ROLE}:{self._password()}@{ports.LOOPBACK}:{self._port()}/postgres"

    @contextmanager
    def _prepared(self) -> Iterator[Command]:
        as_server = unprivileged.command_prefix()
        programs = postgres_bin(int((self._data / "PG_VERSION").read_text()) if self.exists() else None)
        if not self.exists():
            self._create_cluster([*as_server, str(programs / "initdb")])
        self._drop_old_logs()
        # A copy or a restored backup has often lost its mode.
        self._data.chmod(0o700)
        with unprivileged.lent(self._data) as data:
            postgres = [*as_server, str(programs / "postgres")]
            if not self._password_file.exists():
                self._replace_lost_password(postgres, data)
            settings = [f"--{name}={value}" for name, value in FIXED_SETTINGS.items()]
            yield Command([*postgres, "-D", data.path, "-p", str(self._port()), *settings], data.descriptors)

    def _create_cluster(self, initdb: list[str]) -> None:
        self._ensure_password()
        # Built aside and renamed, so that an interrupted first start leaves no half cluster.
        for abandoned in self.home.glob("draft-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        draft = self.home / f"draft-{secrets.token_hex(4)}"
        draft.mkdir(mode=0o700)
        shutil.copy(self._password_file, draft / "password")
        options = ["--encoding=UTF8", "--locale=C", "--auth=scram-sha-256", f"--username={ROLE}"]
        with unprivileged.lent(draft) as lent:
            paths = [f"--pwfile={lent.path}/password", f"{lent.path}/data"]
            self._set_up(Command([*initdb, *options, *paths], lent.descriptors))
        with (draft / "data" / "postgresql.conf").open("a") as configuration:
            configuration.write(TUNING)
        (draft / "data").rename(self._data)
        shutil.rmtree(draft)

    def _replace_lost_password(self, postgres: list[str], data: unprivileged.LentFolder) -> None:
        self._ensure_password()
        single_user = ["--single", "-D", data.path, "--exit_on_error=on", "--log_min_error_statement=panic"]
        command = Command([*postgres, *single_user, "postgres"], data.descriptors)
        try:
            self._set_up(command, f"ALTER ROLE {ROLE} PASSWORD '{self._password()}'\n")
        except BaseException:
            self._password_file.unlink()
            raise

    def _set_up(self, command: Command, script: str = "") -> None:
        result = subprocess.run(
            command.arguments,
            pass_fds=command.inherits,
            input=script,
            cwd=self.home,
            env=server_environment(),
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode:
            raise UserError(
                f"Could not set up the private Postgres in {self.home}:\n{result.stderr.strip()}\n"
                f"Mend that and try again, or set {self.url_variable} to a server of your own."
            )

    def _postmaster_lines(self) -> list[str]:
        """The lines of postmaster.pid, if the server that we launched wrote it."""
        try:
            lines = self._postmaster_file.read_text(errors="replace").split("\n")
        except FileNotFoundError:
            return []
        return [line.strip() for line in lines] if lines[0] == str(self._pid()) else []

    def _is_ready(self) -> bool:
        return "ready" in self._postmaster_lines() and ports.is_listening(self._port())

    def _clear_remains(self) -> None:
        # Postgres would take any live process with that pid for itself. A server started by hand keeps its file.
        if self._postmaster_lines():
            self._postmaster_file.unlink()

    def _daily_logs(self) -> list[Path]:
        return sorted((self._data / "log").glob("*.log"), key=lambda log: log.stat().st_mtime)

    def _drop_old_logs(self) -> None:
        # Postgres overwrites last week's file only if it is running at midnight.
        for log in self._daily_logs():
            if time.time() - log.stat().st_mtime > LOG_SECONDS:
                log.unlink()

    def _logs(self) -> list[Path]:
        launched = self._pid_file.stat().st_mtime
        return [self._output, *(log for log in self._daily_logs() if log.stat().st_mtime >= launched)]
