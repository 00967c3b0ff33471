"""Where the stand-in's scores come from."""

import random
import re
from collections.abc import Callable, Sequence
from hashlib import blake2b
from pathlib import Path

import orjson

from backscore.core.errors import UserError
from tests.standin.behaviour import Behaviour

MARKER = re.compile(r"\[p=(0(?:\.\d+)?|1(?:\.0+)?)\]")
CHANCE = random.Random(0)


def hashed_score(text: str, instructions: str, weights: str = "") -> float:
    """The default answer to a noul question. A text with a marker such as `[p=0.7]` scores exactly that."""
    marked = _marked_score(text)
    return round(_uniform(weights, instructions, text) if marked is None else marked, 4)


def hashed_choice(text: str, instructions: str, options: Sequence[str], weights: str = "") -> dict[str, float]:
    """The default probabilities of a choice. A marker gives the first option's; the others share the rest."""
    marked = _marked_score(text)
    if marked is None:
        # The options' order is part of Ardana's prompt. The power makes one option stand out, as a model's would.
        shares = [_uniform(weights, instructions, text, *options, option) ** 4 for option in options]
    else:
        shares = [marked] + [(1 - marked) / (len(options) - 1)] * (len(options) - 1)
    total = sum(shares)
    return {option: round(share / total, 4) for option, share in zip(options, shares, strict=True)}


def _marked_score(text: str) -> float | None:
    marker = MARKER.search(text)
    return float(marker[1]) if marker else None


def _uniform(*parts: str) -> float:
    return (int.from_bytes(blake2b("\0".join(parts).encode(), digest_size=6).digest()) + 1) / 2**48


class Replay:
    """Recorded scores, by state."""

    def __init__(self, path: Path | None = None) -> None:
        self.nouls: dict[str, float] = {}
        self.choices: dict[str, dict[str, float]] = {}
        try:
            lines = path.read_bytes().splitlines() if path else []
        except OSError as error:
            raise UserError(f"Cannot read {path}: {error.strerror}. Give --replay a JSON Lines file.") from error
        for number, line in enumerate(lines, start=1):
            try:
                if line.strip():
                    self._add(line)
            except (AttributeError, KeyError, TypeError, ValueError) as error:
                raise UserError(
                    f"Line {number} of {path} is not a recorded score. Write each line as "
                    '{"state": text, "noul": p} or {"state": text, "probabilities": {option: p}}, with p from 0 to 1.'
                ) from error

    def _add(self, line: bytes) -> None:
        record = orjson.loads(line)
        state, noul, probabilities = record["state"], record.get("noul"), record.get("probabilities")
        if noul is None and probabilities is None:
            raise KeyError("noul")
        if noul is not None:
            self.nouls[state] = _probability(noul)
        if probabilities is not None:
            self.choices[state] = {option: _probability(p) for option, p in probabilities.items()}


def _probability(value: float) -> float:
    if not 0 <= value <= 1:
        raise ValueError(value)
    return float(value)


class Scorer:
    """A marker counts first, then a recording, the classifier and the hash. Other weights skip to the hash."""

    def __init__(self, replay: Replay, refund_classifier: Callable[[str], float] | None) -> None:
        self._replay = replay
        self._refund_classifier = refund_classifier

    def noul(self, text: str, instructions: str, behaviour: Behaviour) -> float:
        if MARKER.search(text):
            return hashed_score(text, instructions)
        if not behaviour.weights and text in self._replay.nouls:
            score = self._replay.nouls[text]
        elif not behaviour.weights and self._refund_classifier and "refund" in instructions.lower():
            score = self._refund_classifier(text)
        else:
            score = hashed_score(text, instructions, behaviour.weights)
        return _distort([score, 1 - score], behaviour)[0]

    def choice(self, text: str, instructions: str, options: Sequence[str], behaviour: Behaviour) -> dict[str, float]:
        if MARKER.search(text):
            return hashed_choice(text, instructions, options)
        scores = self._replay.choices.get(text, {})
        if behaviour.weights or scores.keys() != set(options):
            scores = hashed_choice(text, instructions, options, behaviour.weights)
        return dict(zip(options, _distort([scores[option] for option in options], behaviour), strict=True))


def _distort(probabilities: list[float], behaviour: Behaviour) -> list[float]:
    if behaviour.temperature != 1:
        largest = max(probabilities)
        powers = [(p / largest) ** (1 / behaviour.temperature) for p in probabilities]
        total = sum(powers)
        probabilities = [power / total for power in powers]
    if behaviour.jitter:
        probabilities = [min(1.0, max(0.0, p + CHANCE.uniform(-1, 1) * behaviour.jitter)) for p in probabilities]
    return [round(p, 4) for p in probabilities]
