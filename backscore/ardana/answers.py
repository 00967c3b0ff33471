"""Reading Ardana's reply to one question."""

from dataclasses import dataclass

import orjson

from backscore.ardana.faults import UnclearFault
from backscore.core.contracts import Terms
from backscore.core.questions import NoProbability


@dataclass(frozen=True, slots=True)
class Answer:
    score: int
    choice: int | None  # the picked option's position, from 1
    probabilities: list[int] | None
    profile: str
    tokens: int | None
    latency_ms: float


def read_answer(body: bytes, terms: Terms, latency_ms: float) -> Answer:
    try:
        reply = orjson.loads(body)
    except orjson.JSONDecodeError:
        raise UnclearFault("The reply is not valid JSON. Is this URL an Ardana server?") from None
    try:
        answer = reply["answers"][terms.question]
        if answer["type"] != terms.type:
            raise UnclearFault(f"The answer is not of the type {terms.type} that was asked.")
        score, choice, probabilities = terms.kind.read(answer, terms.options)
    except NoProbability:
        raise UnclearFault("The answer's score is not a number from 0 to 1.") from None
    except (KeyError, TypeError, ValueError):
        raise UnclearFault("The reply lacks the answer to the question that was asked.") from None
    usage = reply.get("usage")
    tokens = usage.get("input_tokens") if isinstance(usage, dict) else None
    profile = reply.get("model")
    return Answer(
        score=score,
        choice=choice,
        probabilities=probabilities,
        profile=printable(profile) if isinstance(profile, str) else "unknown",
        tokens=tokens if type(tokens) is int and 0 <= tokens < 2**31 else None,
        latency_ms=latency_ms,
    )


def printable(text: str) -> str:
    """What a server says, made fit for Postgres and for one line of a terminal."""
    text = text[:300]
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)
