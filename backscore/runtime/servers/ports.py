"""TCP ports on the loopback interface."""

import random
import socket

from backscore.core.errors import UserError

LOOPBACK = "127.0.0.1"
# Below the range that kernels give to outgoing connections, so none of those takes a stopped server's port.
CANDIDATES = range(20_000, 32_000)


def is_free(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return False
    return True


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(2)
        return probe.connect_ex((LOOPBACK, port)) == 0


def pick_free() -> int:
    for port in random.SystemRandom().sample(CANDIDATES, 100):
        if is_free(port):
            return port
    raise UserError(f"Found no port to listen on at {LOOPBACK}. Check that the loopback interface is up.")
