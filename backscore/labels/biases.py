"""Biased labels in words: what was seen, what was done about it, and what would settle it."""

from dataclasses import dataclass

import numpy as np

from backscore.core.contracts import Contract
from backscore.core.database import Sql
from backscore.core.wording import counted, shortened
from backscore.labels.labelled import Cases
from backscore.labels.origins import sources_of
from backscore.numerics.sampling.bias import Bias, Picked
from backscore.numerics.sampling.cases import Labelled
from backscore.numerics.sampling.differences import FEWEST_TO_COMPARE

# Drawn or otherwise sound labels that set the level well enough, whatever the others are like.
SOUND_LABELS_THAT_SETTLE = 100
# A fifth or more of what is drawn is locked and cannot count, and nobody should be sent back for a few more.
_DRAWN_FOR_EACH = 2

SEEN: dict[Picked, str] = {
    "score": "cover some scores far more than others",
    "truth": "seem to be picked by their answer",
    "one answer": "give only some of the possible answers",
    "mistakes": "go against the model, as when only its mistakes are labelled",
    "unknown": "are unlike the other tickets and labels in a way that cannot be undone",
}


@dataclass(frozen=True)
class BiasNote:
    picked: Picked
    labels: int
    sources: tuple[str, ...]
    seen: str
    to_draw: int  # 0 when there are enough sound labels
    message: str


def describe_biases(
    sql: Sql, contract: Contract, cases: Cases, labelled: Labelled, biases: tuple[Bias, ...]
) -> tuple[BiasNote, ...]:
    """`cases` and `labelled` are the same cases."""
    sound = len(cases) - sum(int(bias.cases.sum()) for bias in biases)
    to_draw = 50 * int(np.ceil(max(SOUND_LABELS_THAT_SETTLE - sound, 0) * _DRAWN_FOR_EACH / 50))
    advice = (
        f" {to_draw} drawn labels would settle it: `backscore labels sample {contract.terms.question} -n {to_draw}`."
    )
    notes = []
    for bias in biases:
        sources, count = sources_of(sql, contract, cases[bias.cases]), int(bias.cases.sum())
        seen = SEEN[bias.picked]
        if bias.picked in ("truth", "one answer") and not contract.terms.options:
            seen += f" ({labelled.outcomes[bias.cases].mean():.0%} are yes)"
        message = f"{counted(count, 'label')} from {name_sources(sources)} {seen}. {_done(bias, sound)}"
        is_last = bias is biases[-1]
        notes.append(
            BiasNote(bias.picked, count, tuple(sources), seen, to_draw, message + advice * bool(to_draw and is_last))
        )
    return tuple(notes)


def name_sources(sources: list[str]) -> str:
    names = ["backscore.label()" if source == "sql" else shortened(source, 60) for source in sources[:2]]
    return " and ".join(names) + " among others" * (len(sources) > len(names))


def _done(bias: Bias, sound: int) -> str:
    if bias.set_aside:
        return "They are set aside, and speak for no other ticket."
    if bias.picked == "score":
        return (
            "They are weighted back to all tickets; where no label reaches, the map is a guess and intervals are wide."
        )
    level = (
        f"the {sound:,} sound labels" if sound >= FEWEST_TO_COMPARE else "the scores of all tickets, which is less sure"
    )
    return f"They shape the map, but its level comes from {level}."
