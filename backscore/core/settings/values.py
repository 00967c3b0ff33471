"""The kinds of value that settings have."""

import re
from datetime import date, datetime, time, timedelta
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator, StringConstraints

_DURATION = re.compile(r"(\d{1,9}(?:\.\d+)?) ?([smhdw])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


def _duration(value: object) -> timedelta:
    match = _DURATION.fullmatch(value) if isinstance(value, str) else None
    if not match or not 0 < (seconds := float(match[1]) * _SECONDS[match[2]]) < 1e9:
        raise ValueError('write a length of time such as "30s", "15m", "2h" or "14d"')
    return timedelta(seconds=seconds)


def _moment(value: object) -> datetime:
    if isinstance(value, str):
        try:
            return datetime.fromisoformat(value)
        except ValueError:
            pass
    elif isinstance(value, date):
        return value if isinstance(value, datetime) else datetime.combine(value, time())
    raise ValueError("write a date or time such as 2026-06-01 or 2026-06-01T00:00:00Z")


def _cutoff(value: object) -> datetime | timedelta:
    try:
        return _duration(value) if isinstance(value, str) and _DURATION.fullmatch(value) else _moment(value)
    except ValueError as error:
        raise ValueError(f'{error}, or an age such as "14d"') from None


def _spell(value: datetime | timedelta) -> str:
    return f"{value.total_seconds():f}s" if isinstance(value, timedelta) else value.isoformat()


def distinct(values: list[str]) -> list[str]:
    if repeated := [value for value in values if values.count(value) > 1]:
        raise ValueError(f"{repeated[0]!r} is listed twice")
    return values


Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*[^\x00\s][^\x00]*$")]
Names = Annotated[list[Text], AfterValidator(distinct)]
Count = Annotated[int, Field(ge=1, le=10**9, strict=True)]
Duration = Annotated[timedelta, PlainValidator(_duration), PlainSerializer(_spell)]
Moment = Annotated[datetime, PlainValidator(_moment), PlainSerializer(_spell)]
Cutoff = Annotated[datetime | timedelta, PlainValidator(_cutoff), PlainSerializer(_spell)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)
