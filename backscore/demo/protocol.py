"""A server's side of Ardana's protocol: what a question can be answered with, and how the answer is written."""

from collections.abc import Mapping, Sequence
from typing import Any

PROFILE = "stand-in-v1"
HEALTH = {"status": "ok", "x_synthetic": True}


def outcomes(question: Mapping[str, Any]) -> list[str]:
    """Yes before no, a choice's options, or the positions of a score's levels."""
    if question["type"] == "noul":
        return ["True", "False"]
    if question["type"] == "score":
        return [str(level) for level in range(len(question["criteria"]))]
    return list(question["criteria"])


def written_answer(question: Mapping[str, Any], probabilities: Sequence[float]) -> dict[str, Any]:
    """The answer as Ardana writes it, from a probability for each of the question's outcomes."""
    if question["type"] == "noul":
        return {"type": "noul", "noul": round(probabilities[0], 4)}
    by_outcome = {outcome: round(p, 4) for outcome, p in zip(outcomes(question), probabilities, strict=True)}
    count, likeliest = len(by_outcome), max(by_outcome, key=by_outcome.__getitem__)
    confidence = round(max(0.0, (count * by_outcome[likeliest] - 1) / (count - 1)), 4)
    answer = {"type": question["type"], "confidence": confidence, "probabilities": by_outcome}
    if question["type"] == "choice":
        return {**answer, "choice": likeliest}
    expected_level = round(sum(level * p for level, p in enumerate(probabilities)), 2)
    return {**answer, "score": expected_level, "legend": dict(zip(by_outcome, question["criteria"], strict=True))}
