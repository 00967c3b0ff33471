"""What the labels have bought: the total, and how its interval has narrowed."""

from dataclasses import dataclass

from backscore.core.database import Sql
from backscore.labels.conflicts import Agreement, agreement
from backscore.maps.outlook import Outlook, outlook
from backscore.web.labelling.rounds import Round, present_round
from backscore.web.labelling.seat import Seat

_TOTALS_SHOWN = 6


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
    conflicts: int
    map_id: str | None
    scoring_has_stopped: bool
    round: Round
    agreement: Agreement
    outlook: Outlook | None
    totals: list[Total]  # oldest first

    def place(self, value: float) -> float:
        """Where a value lies on the scale that all the intervals share, in percent."""
        low, high = min(total.low for total in self.totals), max(total.high for total in self.totals)
        return round(100 * (value - low) / (high - low), 1) if high > low else 50


def read_gains(sql: Sql, seat: Seat) -> Gains:
    now = outlook(sql, seat.contract)
    return Gains(
        **sql.row("labelling.standing", **seat.parameters)._asdict(),
        round=present_round(sql, seat),
        agreement=agreement(sql, seat.contract),
        outlook=now,
        totals=_totals(sql, seat, now) if now else [],
    )


def _totals(sql: Sql, seat: Seat, now: Outlook) -> list[Total]:
    """The first that the page saw, and the latest few."""
    total = {"contract": seat.contract.key, "labels": now.labels}
    sql.run("labelling.record_total", **total, estimate=now.estimate, low=now.low, high=now.high)
    first, *later = (Total(*row) for row in sql.rows("labelling.totals", **total))
    return [first, *later[1 - _TOTALS_SHOWN :]]
