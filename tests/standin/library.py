"""The stand-in's models: their names, which are pulled and loaded, and how they are listed."""

from tests.standin.behaviour import Behaviour
from tests.standin.request import Refusal

# Canonical names, each with its size and quantisation.
LIBRARY = {
    "decider:0.8b": ("0.8b", "Q4_K_M"),
    "decider:2b": ("2b", "Q4_K_M"),
    "decider:2b-q8_0": ("2b", "Q8_0"),
    "decider:4b": ("4b", "Q4_K_M"),
}
ALIASES = {"decider": "decider:2b", "decider:latest": "decider:2b"} | {
    f"decider:{size}-{quant.lower()}": name for name, (size, quant) in LIBRARY.items()
}


class Library:
    """With `only`, that is the one name there is. The first pulled model is the default."""

    def __init__(self, only: str | None) -> None:
        self._pullable = {} if only else LIBRARY
        self.pulled = [only] if only else ["stand-in", "decider:2b"]
        self.loaded: str | None = None

    def resolve(self, requested: str | None, behaviour: Behaviour) -> str:
        """The canonical name. A model of the library is pulled on its first use."""
        if not requested or requested.startswith("jev-"):
            return self.pulled[0]
        if requested in self.pulled:
            return requested
        name = ALIASES.get(requested.lower(), requested.lower())
        if behaviour.offline or name not in self._pullable:
            raise Refusal(404, f"unknown model {requested!r}")
        if name not in self.pulled:
            self.pulled.append(name)
        return name

    def listing(self, behaviour: Behaviour) -> list[dict[str, object]]:
        offered = [] if behaviour.offline or behaviour.plain else self._pullable
        return [
            {"name": name, "description": _source(name, behaviour), "release_date": "1970-01-01"}
            | ({} if behaviour.plain else {"x_pulled": name in self.pulled, "x_default": name == self.pulled[0]})
            for name in dict.fromkeys([*self.pulled, *offered])
        ]


def own_weights(name: str) -> str:
    """Empty for the models that give the usual scores. The library's others each score in their own way."""
    return name if name in LIBRARY and name != "decider:2b" else ""


def _source(name: str, behaviour: Behaviour) -> str:
    if name not in LIBRARY:
        return "stand-in: synthetic scores, no weights"
    size, quant = LIBRARY[name]
    tag = quant if behaviour.lists_quants else f"decider-{size}-v11-{quant}.gguf"
    return f"hf.co/stand-in/decider-{size}-GGUF:{tag}"
