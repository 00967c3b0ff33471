"""Which weights stand behind a listed model, from Ardana's `models.toml` on this machine."""

import os
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from backscore.ardana.names import Listed

# Safetensors weights are the revision's whole folder, so they have no file.
_CACHED = re.compile(r"/models--(?P<org>[^/]+?)--(?P<repo>[^/]+)/snapshots/(?P<revision>[^/]+)(?:/(?P<file>.+))?")


@dataclass(frozen=True)
class Weights:
    repo: str | None = None
    revision: str | None = None
    file: str | None = None


def read_weights(server_url: str, listed: Listed) -> Weights:
    """As far as this machine's `models.toml` speaks for that server."""
    if urlsplit(server_url).hostname not in ("127.0.0.1", "localhost", "::1"):
        return Weights()
    home = Path(os.environ.get("ARDANA_HOME") or Path.home() / ".ardana")
    try:
        models = tomllib.loads((home / "models.toml").read_text(encoding="utf-8")).get("model", [])
    except (OSError, ValueError):
        return Weights()
    for model in models:
        # A loopback port may be a tunnel to another machine, so the entry has to agree with what the server lists.
        if (model.get("name"), model.get("source")) == (listed.name, listed.source):
            path = Path(model.get("weights", ""))
            if cached := _CACHED.search(path.as_posix()):
                return Weights(f"hf.co/{cached['org']}/{cached['repo']}", cached["revision"], cached["file"])
            return Weights(file=path.name or None)
    return Weights()
