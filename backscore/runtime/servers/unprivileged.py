"""Running Postgres, which refuses root, on root's behalf.

It runs as `nobody`, with none of root's powers: whoever knows its password can read any file that it can. That account
cannot pass through the folders above its data, so it inherits the data's folder already open.
"""

import grp
import os
import pwd
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from backscore.core.errors import UserError

# Postgres wants a working directory that it can find by its name.
FROM_THE_TOP = ("/bin/sh", "-c", 'cd / && exec "$@"', "sh")


@dataclass(frozen=True)
class LentFolder:
    """A folder as the server's account sees it. `path` works only in a child that inherits `descriptors`."""

    path: str
    descriptors: tuple[int, ...] = ()


def is_root() -> bool:
    return os.geteuid() == 0


def command_prefix() -> list[str]:
    """What to put before a command so that it does not run as root."""
    if not is_root():
        return []
    if setpriv := shutil.which("setpriv"):
        account = [f"--reuid={_nobody().pw_uid}", f"--regid={_unused_group()}", "--clear-groups"]
        prefix = [*FROM_THE_TOP, setpriv, *account, "--no-new-privs", "--inh-caps=-all"]
        if _succeeds([*prefix, "/bin/sh", "-c", ":"]):
            return prefix
    raise _refusal("util-linux's setpriv is missing or may not switch users here")


def can_reach(path: Path) -> bool:
    """Whether the server's account may run this program or enter this folder."""
    return not is_root() or _succeeds([*command_prefix(), "/bin/sh", "-c", 'test -x "$0"', str(path)])


@contextmanager
def lent(folder: Path) -> Iterator[LentFolder]:
    """Gives a folder to the server's account."""
    if not is_root():
        yield LentFolder(str(folder))
        return
    nobody = _nobody()
    if folder.stat().st_uid != nobody.pw_uid:
        # The folder itself comes last, so that an interrupted hand-over is taken up again.
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, nobody.pw_uid, nobody.pw_gid, follow_symlinks=False)
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        yield LentFolder(f"/proc/self/fd/{descriptor}", (descriptor,))
    finally:
        os.close(descriptor)


def _nobody() -> pwd.struct_passwd:
    try:
        return pwd.getpwnam("nobody")
    except KeyError:
        raise _refusal("there is no account `nobody` to run it as") from None


def _unused_group() -> int:
    """A process with the same user and group could open the server's folders through /proc, and many run as nobody."""
    taken = {group.gr_gid for group in grp.getgrall()}
    return next(number for number in range(65533, 0, -1) if number not in taken)


def _succeeds(command: list[str]) -> bool:
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def _refusal(cause: str) -> UserError:
    return UserError(
        f"Postgres refuses to run as root, and {cause}. "
        "Run Backscore as an ordinary user, or set BACKSCORE_DATABASE_URL."
    )
