"""The section [cases]."""

from datetime import datetime
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator

from backscore.core.settings.values import Moment, Names, Section, Text

Rows = Literal["tickets", "comments"]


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
    # How this team's exports are read. A file that lacks a column named here is read by the usual names.
    id: Text | None = None
    id_from: Names = []
    time: Text | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    rows: Rows | None = None

    def zoned(self, moment: datetime) -> datetime:
        return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(self.timezone))
