"""What the labels have bought: the total, and how its interval has narrowed."""

import math
import time
from dataclasses import dataclass

from backscore.core.database import Sql
from backscore.labels.conflicts import Agreement, agreement
from backscore.maps.outlook import Outlook, outlook
from backscore.web.labelling.rounds import Round, present_round
from backscore.web.labelling.seat import Seat

# Counting reads every ticket, and each open page asks every two seconds. So beyond this many tickets, a total is
# shown for a while, and a page opens without waiting for one.
MOST_COUNTED_AT_ONCE = 100_000
KEPT_SECONDS = 60

# By contract and map: the outlook of a large backlog, and until when it is shown.
KeptOutlooks = dict[tuple[int, str | None], tuple[Outlook | None, float]]


@dataclass(frozen=True)
class Total:
    labels: int
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Gains:
    yours: int
    everyones: int
    tickets: int
    map_id: str | None
    synthetic: bool
    conflicts: int
    scoring_has_stopped: bool
    round: Round
    agreement: Agreement
    is_counting: bool  # the total is left to the page's next request
    outlook: Outlook | None
    totals: list[Total]  # oldest first

    def place(self, value: float) -> float:
        """Where a value lies on the scale that all the intervals share, in percent."""
        low, high = min(total.low for total in self.totals), max(total.high for total in self.totals)
        return round(100 * (value - low) / (high - low), 1) if high > low else 50


def read_gains(sql: Sql, seat: Seat, kept: KeptOutlooks, *, can_wait: bool) -> Gains:
    counts = sql.row("labelling.counts", **seat.parameters)
    key, is_large = (seat.contract.key, counts.map_id), counts.tickets > MOST_COUNTED_AT_ONCE
    now, until = kept.get(key, (None, -math.inf))
    if time.monotonic() > until and (can_wait or not is_large):
        now = outlook(sql, seat.contract)
        if now and is_large:
            kept[key] = now, time.monotonic() + KEPT_SECONDS
    return Gains(
        **counts._asdict(),
        round=present_round(sql, seat),
        agreement=agreement(sql, seat.contract),
        is_counting=is_large and not (now or can_wait),
        outlook=now,
        totals=_totals(sql, seat, now, counts.tickets) if now else [],
    )


def _totals(sql: Sql, seat: Seat, now: Outlook, tickets: int) -> list[Total]:
    """Earlier fits are applied to today's tickets, so that only the labels differ from row to row."""
    totals = []
    for labels, rate, low, high in sql.rows("labelling.earlier_levels", **seat.parameters, labels=now.labels):
        shares = (1 - rate, 1 - high, 1 - low) if seat.contract.terms.options else (rate, low, high)
        totals.append(Total(labels, *(share * tickets for share in shares)))
    return [*totals, Total(now.labels, now.estimate, now.low, now.high)]
