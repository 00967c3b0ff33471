"""Which of a server's models a name means.

Ardana lists a model under its canonical name, such as `decider:2b`. Its online library adds aliases: the family alone
or with `:latest`, and the name with its quantisation spelled out, as in `decider:2b-q4_k_m`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from backscore.ardana.answers import printable

# What the library says of the default model, for when no server can be asked or the server is offline.
_DEFAULT_ALIASES = dict.fromkeys(("decider", "decider:latest", "decider:2b-q4_k_m"), "decider:2b")
_QUANTISATION = re.compile(r"[-:._](i?q\d\w*|b?f16|f32)(?:\.gguf)?$")


@dataclass(frozen=True)
class Listed:
    """An entry of /v1/models. Other servers of this protocol give only the name."""

    name: str
    source: str = ""  # the reference that was pulled, such as hf.co/ORG/REPO:FILE.gguf
    pulled: bool = True
    default: bool = False


def read_listing(page: Mapping[str, Any]) -> list[Listed]:
    entries = page.get("models")
    return [
        Listed(
            name=entry["name"],
            source=printable(source) if isinstance(source := entry.get("description"), str) else "",
            pulled=entry.get("x_pulled") is not False,
            default=entry.get("x_default") is True,
        )
        for entry in (entries if isinstance(entries, list) else [])
        if isinstance(entry, dict) and isinstance(entry.get("name"), str)
    ]


def usual_name(name: str) -> str:
    """Two names with one usual name mean the same model, whatever server is asked."""
    return _DEFAULT_ALIASES.get(name.lower(), name)


def same_source(this: str, that: str) -> bool:
    """Earlier versions of Ardana list REPO:QUANTISATION where later ones list REPO:FILE.gguf."""
    this, that = this.lower(), that.lower()
    return this == that or any(
        short == f"{full.rpartition(':')[0]}:{_quantisation(full)}" for short, full in ((this, that), (that, this))
    )


def possible_models(requested: str, listing: Sequence[Listed]) -> list[Listed]:
    """The pulled models that this name can mean. A family's name can mean any of its sizes."""
    pulled = [entry for entry in listing if entry.pulled]
    wanted = requested.lower()
    if exact := [entry for entry in pulled if entry.name == requested]:
        return exact
    if wanted.startswith("jev-"):
        return [entry for entry in pulled if entry.default]
    family, _, tag = wanted.partition(":")
    if tag in ("", "latest"):
        return [entry for entry in pulled if entry.name.startswith(f"{family}:") and not _quantisation(entry.name)]
    return [entry for entry in pulled if _spells_out(wanted, entry)]


def offline_name(requested: str, listing: Sequence[Listed]) -> str | None:
    """The canonical name for an alias that a server without its library refuses. It never guesses a size."""
    possible = [entry.name for entry in possible_models(requested, listing)]
    if requested.lower().partition(":")[2] in ("", "latest"):
        possible = [name for name in possible if name == usual_name(requested)]
    return possible[0] if len(possible) == 1 and possible[0] != requested else None


def answering_model(requested: str, listing: Sequence[Listed], profile: str, loaded: Sequence[object]) -> Listed | None:
    """The model that has just answered to this name, if that can be told. `loaded` has the last one used first."""
    possible = possible_models(requested, listing)
    # A profile such as decider-2b-v11 names the size. Unlike `loaded`, no other caller of the server can change it.
    possible = [each for each in possible if each.name.partition(":")[2] in profile.split("-")] or possible
    if len(possible) > 1:
        possible = [each for each in possible if each.name in loaded[:1]]
    return possible[0] if possible else None


def _spells_out(wanted: str, entry: Listed) -> bool:
    if quantisation := _quantisation(entry.source):
        return wanted in (entry.name, f"{entry.name}-{quantisation}")
    return usual_name(wanted) == entry.name


def _quantisation(reference: str) -> str | None:
    found = _QUANTISATION.search(reference.lower())
    return found[1] if found else None
