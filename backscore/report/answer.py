"""What the report opens with: how many tickets, in which segments, what changed, and how many need no person."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice

from backscore.core.database import Sql
from backscore.maps.decisions import Decided, decided
from backscore.maps.volumes import Volume, read_volumes, why_unknown

_WEEKS = 13
_FEWEST_DAYS_FOR_WEEKS = 21
_ATTRIBUTES = 3
_MOST_SEGMENTS = 30  # an attribute with more values, such as a customer's id, is no way to divide tickets


@dataclass(frozen=True)
class Change:
    attribute: str | None  # None for all tickets
    before: Volume
    after: Volume


@dataclass(frozen=True)
class Answer:
    """It covers the newest quarter in which there are tickets."""

    since: date
    until: date
    period: str
    totals: list[Volume]  # one for each option, largest first; a single one for yes or no
    over_time: dict[str | None, list[Volume]]  # by option
    segments: dict[str, dict[str | None, dict[str | None, Volume]]]  # by attribute, its value and option
    changes: list[Change]  # newest first
    decided: Decided | None
    unknowns: list[str]


def read_answer(sql: Sql, question: str, attributes: list[str]) -> Answer | None:
    """None while there is nothing to count."""
    first, until = sql.row("report.ticket_days")
    if until is None:
        return None
    since = max(first, until - timedelta(weeks=_WEEKS - 1, days=until.weekday()))
    period = "week" if (until - since).days >= _FEWEST_DAYS_FOR_WEEKS else "day"

    def count(period: str, attribute: str | None = None) -> list[Volume]:
        return read_volumes(sql, question, period, attribute, since, until)

    totals = sorted(count("all"), key=lambda total: -(total.estimate or 0))
    if all(total.estimate is None for total in totals):
        return None
    periods = count(period)
    over_time: dict[str | None, list[Volume]] = {}
    for volume in periods:
        over_time.setdefault(volume.option, []).append(volume)

    changes, segments = _changes(None, periods), {}
    dividing = (
        name for name in attributes if 1 < sql.value("report.count_values", name=name, since=since) <= _MOST_SEGMENTS
    )
    for attribute in islice(dividing, _ATTRIBUTES):
        segments[attribute] = _by_segment(count("all", attribute))
        changes += _changes(attribute, count(period, attribute))
    changes.sort(key=lambda change: change.after.starts, reverse=True)
    unknowns = why_unknown(sql, question, [*totals, *periods])
    return Answer(since, until, period, totals, over_time, segments, changes, decided(sql, question), unknowns)


def _by_segment(volumes: list[Volume]) -> dict[str | None, dict[str | None, Volume]]:
    """The segment with the most tickets first."""
    segments: dict[str | None, dict[str | None, Volume]] = {}
    for volume in sorted(volumes, key=lambda each: -each.cases):
        segments.setdefault(volume.segment, {})[volume.option] = volume
    return segments


def _changes(attribute: str | None, volumes: list[Volume]) -> list[Change]:
    changes, latest = [], dict[tuple[str | None, str | None], Volume]()
    for volume in volumes:
        if volume.change and (before := latest.get((volume.segment, volume.option))):
            changes.append(Change(attribute, before, volume))
        latest[volume.segment, volume.option] = volume
    return changes
