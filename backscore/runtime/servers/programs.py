"""Finding the servers' programs: the machine's own, or else conda-forge's builds in a cache."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from backscore.core.errors import UserError
from backscore.runtime.servers import unprivileged
from backscore.runtime.servers.files import locked

# Set to 1 to pass over the machine's own programs.
FETCH_VARIABLE = "BACKSCORE_FETCH_SERVERS"

# Root's Postgres runs as another account, which as a rule cannot enter root's own cache.
SHARED_CACHE = Path("/var/cache/backscore")

OLDEST_POSTGRES = 15
FETCHED_POSTGRES = 17
OLDEST_REDIS = 6
FETCHED_REDIS = 8
# Debian, Red Hat and Homebrew keep the server's programs off the PATH.
POSTGRES_PATTERNS = (
    "usr/lib/postgresql/*/bin/postgres",
    "usr/pgsql-*/bin/postgres",
    "opt/homebrew/opt/postgresql@*/bin/postgres",
)


def postgres_bin(major: int | None = None) -> Path:
    """The folder with `postgres`, `initdb`, `pg_dump` and `psql`, of this major version or of any that will do."""
    off_path = sorted((path for pattern in POSTGRES_PATTERNS for path in Path("/").glob(pattern)), reverse=True)
    for program, found in _installed("postgres", off_path):
        suits = found == major if major else found >= OLDEST_POSTGRES
        if suits and program.resolve().with_name("initdb").exists() and unprivileged.can_reach(program):
            return program.resolve().parent
    cache = _own_cache() if unprivileged.can_reach(_own_cache().parent) else SHARED_CACHE
    return _fetched("postgresql", major or FETCHED_POSTGRES, cache)


def redis_server() -> Path:
    for program, found in _installed("redis-server"):
        if found >= OLDEST_REDIS:
            return program
    return _fetched("redis-server", FETCHED_REDIS, _own_cache()) / "redis-server"


def _installed(name: str, off_path: Iterable[Path] = ()) -> Iterable[tuple[Path, int]]:
    """Each working copy of a program on this machine, with its major version."""
    if os.environ.get(FETCH_VARIABLE) == "1":
        return
    on_path = shutil.which(name)
    for program in [*([Path(on_path).absolute()] if on_path else []), *off_path]:
        try:
            banner = subprocess.run([program, "--version"], capture_output=True, text=True, check=True).stdout
        except (OSError, subprocess.CalledProcessError):
            continue
        if version := re.search(r"\d+", banner):
            yield program, int(version[0])


def _own_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "backscore"


def _fetched(package: str, major: int, cache: Path) -> Path:
    prefix = cache / f"{package}-{major}"
    # Conda packages have their prefix written into them, so they cannot be installed aside and renamed.
    complete = prefix / ".complete"
    if complete.exists():
        return prefix / "bin"
    try:
        cache.mkdir(parents=True, exist_ok=True)
        cache.chmod(0o755)  # whatever the umask, for root's Postgres
        with locked(cache / f"{prefix.name}.lock") as lock:
            if not complete.exists():
                print(f"Fetching {package} {major} from conda-forge into {prefix} (once).", file=sys.stderr, flush=True)
                shutil.rmtree(prefix, ignore_errors=True)
                _install(f"{package} {major}.*", prefix, lock)
                complete.touch()
    except OSError as error:
        raise UserError(
            f"Could not fetch {package} {major} from conda-forge: {error}. Check the network and that {cache} can be "
            "written, or install it yourself, or set BACKSCORE_DATABASE_URL and BACKSCORE_REDIS_URL."
        ) from error
    return prefix / "bin"


def _install(spec: str, prefix: Path, lock: int) -> None:
    # In a process of its own, because rattler's threads and memory would stay in a command that later forks workers.
    command = [sys.executable, "-P", "-m", "backscore.runtime.servers.fetch", spec, str(prefix)]
    result = subprocess.run(command, capture_output=True, text=True, pass_fds=[lock], umask=0o022, check=False)
    if result.returncode:
        last_line = result.stderr.strip().rpartition("\n")[2]
        raise OSError(last_line or f"the installer exited with status {result.returncode}")
