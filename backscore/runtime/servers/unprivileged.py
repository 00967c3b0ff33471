"""Running Postgres, which refuses root, on root's behalf.

An ordinary account cannot reach a project or a cache under /root, and those folders are not ours to open up. So the
server runs as `nobody` and keeps one capability, which lets it pass through them.
"""

import os
import pwd
import shutil
import subprocess
from pathlib import Path

from backscore.core.errors import UserError

# Reading is enough, but Docker's default set holds only the second, wider one.
CAPABILITIES = ("dac_read_search", "dac_override")


def command_prefix() -> list[str]:
    """What to put before a command so that it does not run as root."""
    if os.geteuid() != 0:
        return []
    if setpriv := shutil.which("setpriv"):
        uid, gid = _nobody()
        for capability in CAPABILITIES:
            prefix = [
                setpriv,
                f"--reuid={uid}",
                f"--regid={gid}",
                "--clear-groups",
                "--no-new-privs",
                f"--inh-caps=-all,+{capability}",
                f"--ambient-caps=+{capability}",
                # Without it access(2), by which Postgres finds its own programs, ignores the capability.
                "--securebits=+no_setuid_fixup",
            ]
            # setpriv can report success without having raised the capability, so look at what a child got.
            held = subprocess.run([*prefix, setpriv, "--dump"], capture_output=True, text=True, check=False).stdout
            if f"Ambient capabilities: {capability}" in held:
                return prefix
    raise UserError(
        "Postgres refuses to run as root, and util-linux's setpriv is missing or may not switch users here. "
        "Run Backscore as an ordinary user, or set BACKSCORE_DATABASE_URL."
    )


def hand_over(folder: Path) -> None:
    """Give a folder to the account that `command_prefix` switches to."""
    if os.geteuid() != 0:
        return
    uid, gid = _nobody()
    if folder.stat().st_uid != uid:
        # The folder itself comes last, so that an interrupted hand-over is taken up again.
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, uid, gid, follow_symlinks=False)


def _nobody() -> tuple[int, int]:
    try:
        account = pwd.getpwnam("nobody")
    except KeyError:
        raise UserError(
            "Postgres refuses to run as root, and there is no account `nobody` to run it as. "
            "Run Backscore as an ordinary user, or set BACKSCORE_DATABASE_URL."
        ) from None
    return account.pw_uid, account.pw_gid
