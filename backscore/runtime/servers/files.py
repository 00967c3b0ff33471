"""Files that only their owner may read, and locks on them."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from backscore.core.errors import UserError


def make_private_folder(folder: Path) -> None:
    """Make a folder that neither other users nor git look into."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    status = folder.stat()
    # Under sudo we would leave files that the folder's owner can no longer open.
    if status.st_uid != os.geteuid():
        raise UserError(f"{folder} belongs to another user (uid {status.st_uid}). Run this command as that user.")
    if status.st_mode & 0o077:
        folder.chmod(0o700)
    if not (folder / ".gitignore").exists():
        (folder / ".gitignore").write_text("*\n")


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step that survives a power cut, with mode 0600 from its first byte."""
    draft = path.with_name(path.name + ".new")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)


@contextmanager
def locked(path: Path, operation: int = fcntl.LOCK_EX) -> Iterator[int]:
    """Lock a file and yield its descriptor. A child that inherits the descriptor keeps the lock until it exits."""
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        fcntl.flock(descriptor, operation)
        yield descriptor
    finally:
        os.close(descriptor)


def is_locked(path: Path) -> bool:
    try:
        with locked(path, fcntl.LOCK_SH | fcntl.LOCK_NB):
            return False
    except BlockingIOError:
        return True
