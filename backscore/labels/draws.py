"""Drawing the unlabelled cases that teach the most, and recording the chance that each had."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

import numpy as np
from numpy.random import default_rng

from backscore.cases.text.stored import stored_texts
from backscore.core.contracts import Contract
from backscore.core.database import Sql, as_json
from backscore.core.errors import UserError
from backscore.core.settings import stored_settings
from backscore.numerics.duplicates.grouping import group_texts
from backscore.numerics.sampling.chances import (
    EVEN_SHARE,
    EVEN_SHARE_WITHOUT_A_MAP,
    appeal,
    draw_cases,
    label_worth,
)

# Scores are read for a random pool, and texts for a shortlist of it, whatever the size of the backlog.
POOL, POOL_OF_A_BACKLOG = 20_000, 2000
SHORTLIST, SHORTLIST_FOR_EACH = 1000, 5


@dataclass(frozen=True)
class Frame:
    """The tickets to draw from. Days are local, and both ends count."""

    since: date | None = None
    until: date | None = None
    segment: Mapping[str, str] = field(default_factory=dict)

    @property
    def is_everything(self) -> bool:
        return not (self.since or self.until or self.segment)


@dataclass(frozen=True)
class DrawnCase:
    key: int
    case_id: str
    text: str


def frame_of(sql: Sql, since: date | None, until: date | None, conditions: Sequence[str]) -> Frame:
    """A condition is written ATTRIBUTE=VALUE."""
    if since and until and until < since:
        raise UserError(f"--until {until} lies before --since {since}. Swap them.")
    known, segment = stored_settings(sql).cases.attributes, {}
    for condition in conditions:
        name, equals, value = (part.strip() for part in condition.partition("="))
        if not equals or name in segment:
            raise UserError(f"--where {condition} needs an attribute, once, and its value, such as brand=acme.")
        if name not in known:
            raise UserError(
                f"{name!r} is not among `attributes` under [cases] ({', '.join(known) or 'there are none'}). "
                "List it there, run `backscore apply`, and import the tickets again."
            )
        segment[name] = value
    return Frame(since, until, segment)


def draw(
    sql: Sql, contract: Contract, count: int, purpose: Literal["sheet", "page"], frame: Frame | None = None
) -> list[DrawnCase]:
    """Up to `count` cases in random order, no two of them near-duplicates. Only inside a transaction."""
    frame, rng = frame or Frame(), default_rng()
    question = {"question": contract.question_key}
    within = {
        "label_set": contract.label_set,
        "since": frame.since,
        "until": frame.until,
        "segment": as_json(frame.segment),
    }
    sql.run("draws.take_turn", **question)
    all_scored = sql.value("draws.backlog_is_scored", **question)
    wanted = SHORTLIST + SHORTLIST_FOR_EACH * count
    most = max(POOL if all_scored else POOL_OF_A_BACKLOG, wanted)
    pool = sql.rows("draws.pool", **question, **within, name=contract.terms.question, all_scored=all_scored, most=most)
    if not pool:
        return []

    p = np.array([case.p for case in pool], np.float64)
    has_map = any(case.mapped for case in pool)
    appeals = appeal(p, EVEN_SHARE if has_map else EVEN_SHARE_WITHOUT_A_MAP)
    listed, list_chances = draw_cases(appeals, p, np.arange(len(pool)), wanted, rng)
    cases = [pool[each] for each in listed]
    texts = stored_texts(sql, contract.terms, [case.key for case in cases], [case.first_revision for case in cases])
    readable = np.flatnonzero([bool(text) for text in texts])
    if not len(readable):
        return []
    groups = group_texts([texts[each] for each in readable])
    taken, chances = draw_cases((appeals[listed] / list_chances)[readable], p[listed][readable], groups, count, rng)
    taken = readable[taken]
    drawn = [DrawnCase(cases[each].key, cases[each].case_id, texts[each]) for each in taken]

    sql.run("database.lock_out_erasure")
    sql.run(
        "draws.store",
        **question,
        **within,
        purpose=purpose,
        worth=label_worth(p) if has_map else 1.0,
        last_key=pool[0].last_key,
        candidates=pool[0].candidates,
        keys=[case.key for case in drawn],
        chances=(chances * list_chances[taken] * (len(pool) / pool[0].candidates)).tolist(),
    )
    if not frame.is_everything:  # these labels serve counts as soon as they come
        sql.run("draws.open_cases", **question, ids=[case.case_id for case in drawn])
    return drawn
