"""The section [cases]."""

from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator

from backscore.core.settings.values import Moment, Names, Section


def _zone(name: str) -> str:
    try:
        ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError('write a time zone such as "Europe/Berlin"') from None
    return name


class CaseSettings(Section):
    attributes: Names = []
    since: Moment | None = None
    timezone: Annotated[str, AfterValidator(_zone)] = "UTC"

    def zoned(self, moment: datetime) -> datetime:
        return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(self.timezone))
