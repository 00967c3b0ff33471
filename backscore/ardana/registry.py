"""Which weights stand behind a model's name, from the server's list of models and its `models.toml`."""

import os
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

_CACHED_FILE = re.compile(r"/models--(?P<org>[^/]+?)--(?P<repo>[^/]+)/snapshots/(?P<revision>[^/]+)/(?P<file>.+)")


def find_listed(requested: str, listing: Sequence[dict[str, Any]], loaded: Sequence[str]) -> dict[str, Any]:
    """The entry of /v1/models that a request for this name reaches; empty when that cannot be told.

    Ardana lists canonical names: a request for `decider` or `decider:2b-q4_k_m` is listed as `decider:2b`.
    """
    wanted = requested.lower()
    pulled = [entry for entry in listing if entry.get("x_pulled") is not False and isinstance(entry.get("name"), str)]
    for entry in pulled:
        name, source = entry["name"].lower(), str(entry.get("description", "")).lower()
        if wanted in (name, source, f"{name}-{source.rpartition(':')[2]}"):
            return entry
    if wanted.startswith("jev-"):
        return next((entry for entry in pulled if entry.get("x_default")), {})
    # A shorter or longer form of a listed name. The model has just answered, so it is among the loaded ones.
    family = [
        entry
        for entry in pulled
        if entry["name"].lower().startswith(f"{wanted}:") or wanted.startswith(f"{entry['name'].lower()}-")
    ]
    candidates = family if len(family) == 1 else [entry for entry in family if entry["name"] in loaded]
    return candidates[0] if len(candidates) == 1 else {}


def read_weights(server_url: str, listed: dict[str, Any]) -> dict[str, str]:
    """The repository, revision and file, as far as this machine's `models.toml` speaks for that server."""
    if urlsplit(server_url).hostname not in ("127.0.0.1", "localhost", "::1"):
        return {}
    home = Path(os.environ.get("ARDANA_HOME") or Path.home() / ".ardana")
    try:
        models = tomllib.loads((home / "models.toml").read_text(encoding="utf-8")).get("model", [])
    except (OSError, ValueError):
        return {}
    for model in models:
        # A loopback port may be a tunnel to another machine, so the entry has to agree with what the server lists.
        if (model.get("name"), model.get("source")) == (listed.get("name"), listed.get("description")):
            weights = Path(model.get("weights", ""))
            if cached := _CACHED_FILE.search(weights.as_posix()):
                return {
                    "gguf_repo": f"hf.co/{cached['org']}/{cached['repo']}",
                    "gguf_revision": cached["revision"],
                    "gguf_file": cached["file"],
                }
            return {"gguf_file": weights.name} if weights.name else {}
    return {}
