"""Counts with intervals, as the SQL function `volumes` gives them."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from psycopg.errors import InvalidParameterValue
from sqlalchemy.exc import DBAPIError

from backscore.core.database import Sql, describe_error, driver_error
from backscore.core.errors import UserError


@dataclass(frozen=True)
class Volume:
    """The count of yes, or of one option, in one period of one segment."""

    starts: date
    segment: str | None
    option: str | None
    cases: int
    scored: int
    labelled: int
    estimate: float | None  # None while too few cases are scored
    low: float | None  # None, as is `high`, when Backscore cannot know
    high: float | None
    change: Literal["up", "down"] | None


def read_volumes(
    sql: Sql,
    question: str,
    period: str = "week",
    attribute: str | None = None,
    since: date | None = None,
    until: date | None = None,
) -> list[Volume]:
    """Oldest first. `since` and `until` are days in the settings' time zone, and both are included."""
    try:
        rows = sql.rows(
            "counts.volumes", question=question, period=period, attribute=attribute, since=since, until=until
        )
    except DBAPIError as error:
        if not isinstance(driver_error(error), InvalidParameterValue):
            raise
        problem = describe_error(error).removeprefix("backscore.volumes: ")
        raise UserError(problem[0].upper() + problem[1:]) from None
    return [Volume(*row) for row in rows]


def why_unknown(sql: Sql, question: str, volumes: list[Volume]) -> list[str]:
    """Why some of these counts have no estimate or no interval, or are in doubt, and what would mend that."""
    reasons = []
    if any(volume.estimate is None for volume in volumes):
        reasons.append(
            "Some counts are missing, because too few of their tickets have been scored. `backscore status` shows "
            "what is waiting or has failed, and a longer period fills in sooner."
        )
    if any(volume.estimate is not None and volume.low is None for volume in volumes):
        fit = sql.row("counts.fit", question=question)
        draw = f"Label a sheet from `backscore labels sample {question}`."
        if fit.raw_is_pinned:
            cause = f"the raw score is pinned. `backscore maps use {question} --auto` undoes that."
        elif not fit.is_fitted:
            cause = f"no map has been fitted, so they only add up raw scores, which can be far off. {draw}"
        elif fit.is_unchecked:
            cause = f"the map in use does not record how sure it is. `backscore refit {question}` makes one that does."
        elif fit.is_curve_of_pick:
            cause = 'the map calibrates only the option that the model picks. Set the refit method to "auto".'
        else:
            cause = f"the labels so far do not speak for all tickets. {draw}"
        reasons.append(f"Backscore cannot know how far off the counts without an interval are: {cause}")
    return [*reasons, *sql.values("counts.distrust", question=question)]
