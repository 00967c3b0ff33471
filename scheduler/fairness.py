"""Keeping one long task from filling a pool: it is woken again at every tick while it runs."""

import fcntl
import tempfile
from collections.abc import Callable


def in_one_process(work: Callable[[], None]) -> Callable[[], None]:
    """The task does nothing while another process of the same pool is running it."""
    # The pool's processes inherit the file, and the system frees the lock of one that is killed.
    file = tempfile.TemporaryFile()  # noqa: SIM115

    def alone() -> None:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            return
        try:
            work()
        finally:
            fcntl.lockf(file, fcntl.LOCK_UN)

    return alone
