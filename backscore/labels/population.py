"""The scored tickets that a set of labels is compared with, and is to stand for."""

from datetime import datetime

import numpy as np

from backscore.core.contracts import Contract
from backscore.core.database import Sql
from backscore.core.rounding import STEPS
from backscore.labels.cutoff import Cutoff, moment_of
from backscore.labels.labelled import NONE, Cases
from backscore.numerics.sampling.bias import COMPLETE
from backscore.numerics.sampling.cases import Labelled, Population

MOST_TICKETS = 20_000
FEWEST_OF_A_BACKLOG = 200

_TICKET = np.dtype([("created", ">i8"), ("score", ">i2"), ("choice", ">i2"), ("failed", "?"), ("labelled", "?")])


def population_around(sql: Sql, contract: Contract, cases: Cases, before: Cutoff | None) -> Population | None:
    """The tickets from the first of the cases on. Cases without a time of their own belong to no period."""
    if not len(cases) or not cases["timed"].all():
        return load_population(sql, contract, None, None)
    return load_population(sql, contract, moment_of(cases["created"].min()), before)


def load_population(
    sql: Sql, contract: Contract, since: datetime | None, before: Cutoff | None, most: int = MOST_TICKETS
) -> Population | None:
    """Those of the period, or of all time if too few of its own are scored at random. None if those are too few too."""
    in_period = _scored_at_random(sql, contract, since, before, most) if since or before else None
    return in_period or _scored_at_random(sql, contract, sql.value("labels.scored_since"), None, most)


def as_population(cases: Labelled) -> Population:
    """While no other tickets are scored, the labelled ones are all that is known of them."""
    return Population(cases.scores, cases.picks, cases.created, np.ones(len(cases), bool))


def _scored_at_random(
    sql: Sql, contract: Contract, since: datetime | str | None, before: Cutoff | None, most: int
) -> Population | None:
    """Labelled and new cases are scored first, so only those up to the first unscored hash are a random sample."""
    packed = sql.packed(
        "labels.population",
        question=contract.question_key,
        contract=contract.key,
        label_set=contract.label_set,
        first=since or "-infinity",
        last=before.time if before else "infinity",
        last_hash=before.id_hash if before else 0,
        most=most,
    )
    total, tickets = int.from_bytes(packed[:8]), np.frombuffer(packed, _TICKET, offset=8)
    waiting = (tickets["score"] == NONE) & ~tickets["failed"]
    if waiting.sum() > (1 - COMPLETE) * len(tickets):
        tickets, waiting = tickets[: waiting.argmax()], waiting[: waiting.argmax()]
        if len(tickets) < FEWEST_OF_A_BACKLOG:
            return None
    scored = tickets[tickets["score"] != NONE]
    if not len(scored):
        return None
    return Population(
        scores=scored["score"] / STEPS,
        picks=scored["choice"].astype(np.int64),
        created=scored["created"].astype(np.int64),
        labelled=scored["labelled"],
        scale=total / int(np.sum(~waiting)),
    )
