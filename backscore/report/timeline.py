"""Labels counted over time. It looks at whether a case has a label, never at what the label says."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from enum import StrEnum

import numpy as np

from backscore.labels.cutoff import Cutoff, microseconds, moment_of
from backscore.labels.labelled import NONE, Cases

_MOST_BARS = 45
_PERIODS = {1: "day", 7: "week", 14: "two weeks", 28: "four weeks", 91: "quarter"}
# A placeholder such as 9999-12-31 would push the axis past the end of the calendar.
_EARLIEST, _LATEST = (microseconds(datetime(year, 1, 1, tzinfo=UTC)) for year in (1900, 2200))


class Use(StrEnum):
    OPENED = "opened"  # before the cutoff
    UNUSED = "unused"  # before the cutoff, and no fit has taken it
    SPENT = "spent"  # after the cutoff, and opened by a release or under an earlier cutoff
    LOCKED = "locked"


@dataclass(frozen=True)
class Timeline:
    edges: tuple[datetime, ...]
    period: str
    counts: dict[Use, list[int]]  # for each stretch between two edges
    cutoff: datetime
    untimed: int

    @property
    def totals(self) -> dict[Use, int]:
        return {use: sum(counts) for use, counts in self.counts.items()}

    @property
    def total(self) -> int:
        return sum(self.totals.values())


def count_labels(cases: Cases, cutoff: Cutoff, zone: tzinfo) -> Timeline | None:
    cases = cases[cases["truth"] != NONE]
    if not len(cases):
        return None
    created = np.clip(cases["created"], _EARLIEST, _LATEST)
    start = moment_of(created.min()).astimezone(zone).replace(hour=0, minute=0, second=0, microsecond=0)
    days = (moment_of(created.max()).astimezone(zone) - start).days + 1
    shortest = math.ceil(days / _MOST_BARS)
    step = next((length for length in _PERIODS if length >= shortest), shortest)
    edges = tuple(start + timedelta(days=step * bar) for bar in range(math.ceil(days / step) + 1))
    bars = np.searchsorted([microseconds(edge) for edge in edges], created, side="right") - 1

    before, opened = cutoff.precedes(cases), cases["opened"]
    members = {
        Use.OPENED: before & opened,
        Use.UNUSED: before & ~opened,
        Use.SPENT: ~before & opened,
        Use.LOCKED: ~before & ~opened,
    }
    return Timeline(
        edges=edges,
        period=_PERIODS.get(step, f"{step:,} days"),
        counts={use: np.bincount(bars[mask], minlength=len(edges) - 1).tolist() for use, mask in members.items()},
        cutoff=cutoff.time,
        untimed=int((~cases["timed"]).sum()),
    )
