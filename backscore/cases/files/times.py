"""Reading one time, however a help desk or a spreadsheet spelled it."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Literal
from zoneinfo import ZoneInfo

from dateutil import parser

from backscore.cases.files.date_words import has_month_name, in_english

DateOrder = Literal["dmy", "mdy"]

# Anything outside these years is a placeholder or a misreading.
_YEARS = range(1971, 2100)
_CLOCK = re.compile(r"(\d\d?):([0-5]\d(?::[0-5]\d)?)([.,]\d+)?(?![\d:])")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:])(\d\d?) ?[./ -] ?(\d\d?) ?[./ -] ?(?:\d{4}|\d\d)(?![\d:])")
_YEAR_FIRST = re.compile(r"\D*\d{4}")
_NAMED_OFFSET = re.compile(r"(?:GMT|UTC) ?(?=[+-]\d)")
_EXCEL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
_UNLIKE_DAYS = (datetime(1904, 1, 1), datetime(1908, 3, 3))  # noqa: DTZ001
# CST, IST and BST each name several zones, so they count only as names of the configured one.
_ZONE_HOURS = {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CET": 1, "CEST": 2}
# An hour that AM or PM changes in the same way as the real one, and how far the real one is past it.
_STAND_IN_HOURS = {
    spelling: (stand_in, timedelta(hours=hour - stand_in))
    for hour in range(24)
    for stand_in in [hour if hour in (0, 12) else 1 if hour < 12 else 13]
    for spelling in (f"{hour}", f"{hour:02}")
}
_PAST_THE_HOUR = {
    f"{minute:02}{spelling}": timedelta(minutes=minute, seconds=second)
    for minute in range(60)
    for spelling, second in [("", 0), *((f":{second:02}", second) for second in range(60))]
}


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def _day_and_month(text: str) -> tuple[int, int] | None:
    """The first two numbers of a date such as 3/4/2025, in the order written."""
    found = None if _YEAR_FIRST.match(text) else _DAY_AND_MONTH.search(text)
    return (int(found[1]), int(found[2])) if found else None


def evident_order(text: str) -> DateOrder | None:
    """The only order in which this date can be read, if there is just one."""
    first, second = _day_and_month(text) or (0, 0)
    return "dmy" if second <= 12 < first else "mdy" if first <= 12 < second else None


class WrongOrder(ValueError):
    """The date can be read, but not in the order of the rest of its column."""


class TimeReader:
    """Reads one column's times. `order` is asked only about dates whose day and month could be swapped."""

    def __init__(self, zone: ZoneInfo, order: Callable[[], DateOrder]) -> None:
        self._zone = zone
        self._order = order
        self._parse_cached = lru_cache(maxsize=1 << 16)(self._parse)

    def read(self, text: str) -> datetime | None:
        """An aware time, or None for a blank. Raises ValueError for anything else."""
        # Without the check for a dash, some epoch times would pass for compact ISO dates.
        if len(text) > 9 and "1971" < text < "2100" and text[4] == "-":
            try:
                time = datetime.fromisoformat(text)
            except ValueError:
                pass
            else:
                return time if time.tzinfo else datetime.combine(time, time.time(), self._zone)
        if clock := _CLOCK.search(text):
            # The parser is slow, so it sees each day a few times only, and the clock is added afterwards.
            hour, minutes, fraction = clock.groups()
            if hour not in _STAND_IN_HOURS or minutes not in _PAST_THE_HOUR:
                raise ValueError(text)
            stand_in, hours = _STAND_IN_HOURS[hour]
            time = self._parse_cached(text[: clock.start()], stand_in, text[clock.end() :])
            time += hours + _PAST_THE_HOUR[minutes]
            return time + timedelta(seconds=float("0." + fraction[1:])) if fraction else time
        if not (text := text.strip()):
            return None
        return self._from_number(text) if is_number(text) else self._parse_cached(text, None, "")

    def _from_number(self, text: str) -> datetime:
        number = float(text.replace(",", "."))
        if 30_000 <= number < 70_000:
            time = _EXCEL_EPOCH + timedelta(0, round(number * 86_400))
            return datetime.combine(time, time.time(), self._zone)
        for per_second in (1, 1e3, 1e6, 1e9):
            if 5e8 <= number / per_second < 4e9:
                return datetime.fromtimestamp(number / per_second, UTC)
        if len(text) in (8, 14) and text.isdigit() and int(text[:4]) in _YEARS:
            return self._parse_cached(text, None, "")
        raise ValueError(text)

    def _parse(self, before: str, hour: int | None, after: str) -> datetime:
        text = before if hour is None else f"{before}{hour:02}:00:00{after}"
        if len(text) > 100:
            raise ValueError(text)
        # dateutil reads "GMT+2" as two hours behind.
        text = in_english(_NAMED_OFFSET.sub("", text))
        day_and_month = _day_and_month(text)
        if not (day_and_month or _YEAR_FIRST.match(text) or has_month_name(text)):
            # The parser would guess which number is which.
            raise ValueError(text)
        first, second = day_and_month or (0, 0)
        day_first = False
        if first != second:
            order = self._order()
            if evident_order(text) not in (None, order):
                raise WrongOrder(text)
            day_first = order == "dmy"
        try:
            time = parser.parse(text, default=_UNLIKE_DAYS[0], dayfirst=day_first, tzinfos=self._named_zone)
            # The parser fills in a missing day or month from its default.
            if 1 in (time.day, time.month):
                other = parser.parse(text, default=_UNLIKE_DAYS[1], dayfirst=day_first, ignoretz=True)
                if other.date() != time.date():
                    raise ValueError(text)
        except (ArithmeticError, TypeError) as error:
            raise ValueError(text) from error
        if time.year not in _YEARS or (hour is not None and time.hour % 12 != hour % 12):
            raise ValueError(text)
        return time

    def _named_zone(self, name: str | None, offset: int | None) -> tzinfo:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if name is None:
            return self._zone
        for month in (1, 7):
            local = datetime(2025, month, 1, tzinfo=self._zone)
            if local.tzname() == name:
                return timezone(local.utcoffset() or timedelta())
        if name in _ZONE_HOURS:
            return timezone(timedelta(hours=_ZONE_HOURS[name]))
        raise ValueError(name)
