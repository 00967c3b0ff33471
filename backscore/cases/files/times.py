"""Reading one time, however a help desk or a spreadsheet spelled it."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal
from zoneinfo import ZoneInfo

if TYPE_CHECKING:
    from dateparser.date import DateDataParser

DateOrder = Literal["dmy", "mdy"]
_ParserOrder = Literal["DMY", "MDY", "YMD"]

# Anything outside these years is a placeholder or a misreading.
YEARS = range(1971, 2100)
# The first that fits counts. Swedish precedes Portuguese, which would skip its "em" for PM.
_LANGUAGES = "en de fr es sv pt it nl da nb fi pl cs sk hu ro tr ru uk el id ca zh ja ko"
_CLOCK = re.compile(r"(?<!\d)([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?(?![\d:])")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?")
_COMPACT = re.compile(r"(\d{8})(?:T?(\d{6}(?:Z|[+-]\d{4})?))?")
_DAY_AND_MONTH = re.compile(r"(?<![\d:])(\d\d?) ?[./ -] ?(\d\d?) ?[./ -] ?(?:\d{4}|\d\d)(?![\d:])")
_YEAR_FIRST = re.compile(r"\D*(\d{4})(?:\D{1,2}(\d\d?)\D{1,2}\d\d?(?![\d:]))?")
_DAY_AND_YEAR = re.compile(r"\d\D+\d")
_EXCEL_EPOCH = datetime(1899, 12, 30)  # noqa: DTZ001
# CST, IST and BST each name several zones, so other names count only as those of the configured one.
_PLAIN_ZONES = re.compile(r"(UTC|GMT).*|Z|E[SD]T|CDT|M[SD]T|P[SD]T|CES?T")


class WrongOrder(ValueError):
    """The date can be read, but not in the order of the rest of its column."""


class NoOrder(ValueError):
    """The date could have the day or the month first, and nothing tells which."""


class OutOfRange(ValueError):
    """The time can be read, but no ticket is from that year."""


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


@cache
def _parser(order: _ParserOrder) -> "DateDataParser":
    from dateparser.date import DateDataParser

    return DateDataParser(
        _LANGUAGES.split(),
        use_given_order=True,
        settings={"DATE_ORDER": order, "STRICT_PARSING": True, "PARSERS": ["absolute-time"]},
    )


@lru_cache(maxsize=1 << 14)
def _parsed(text: str, order: _ParserOrder) -> datetime | None:
    """Remembered across columns and passes, which meet the same days."""
    # Spanish writes "p. m.", which the parser knows only without the space.
    return _parser(order).get_date_data(re.sub(r"\.\sm\.", ".m.", text)).date_obj


def _in_range(time: datetime) -> datetime:
    if time.year not in YEARS:
        raise OutOfRange
    return time


class TimeReader:
    """Reads one column's times. `order` is asked only about dates whose day and month could be swapped."""

    def __init__(self, zone: ZoneInfo, order: Callable[[], DateOrder | None]) -> None:
        self._zone = zone
        self._order = order
        self._parse_cached = lru_cache(maxsize=1 << 16)(self._parse)

    def read(self, text: str) -> datetime | None:
        """An aware time, or None for a blank. Raises ValueError for anything else."""
        # Without the check for a dash, some epoch times would pass for compact ISO dates.
        if len(text) > 9 and text[4] == "-":
            try:
                time = datetime.fromisoformat(text)
            except ValueError:
                pass
            else:
                if not "1971" < text < "2100":
                    raise OutOfRange
                return time if time.tzinfo else datetime.combine(time, time.time(), self._zone)
        if clock := _CLOCK.search(text):
            return self._with_clock(text, clock)
        if not (text := text.strip()):
            return None
        if compact := _COMPACT.fullmatch(text):
            time = _in_range(datetime.fromisoformat(f"{compact[1]}T{compact[2] or '00'}"))
            return time.replace(tzinfo=time.tzinfo or self._zone)
        return self._from_number(text) if is_number(text) else self._parse_cached(text)

    def _with_clock(self, text: str, clock: re.Match[str]) -> datetime:
        """The parser is slow, so it sees each day at 1:00 and 12:00 only, which tell it as much about AM and PM."""
        hours, minute, second, fraction = clock.groups("0")
        hour = int(hours)
        day = self._parse_cached(f"{text[: clock.start()]}{'12' if hour == 12 else '01'}:00{text[clock.end() :]}")
        if day.hour % 12 != (hour != 12):
            raise ValueError(text)
        hour = hour if hour > 12 else hour % 12 + day.hour // 12 * 12
        microsecond = int(fraction[:6].ljust(6, "0"))
        return datetime(day.year, day.month, day.day, hour, int(minute), int(second), microsecond, day.tzinfo)

    def _from_number(self, text: str) -> datetime:
        number = float(text.replace(",", "."))
        if 30_000 <= number < 70_000:
            time = _EXCEL_EPOCH + timedelta(0, round(number * 86_400))
            return datetime.combine(time, time.time(), self._zone)
        for per_second in (1, 1e3, 1e6, 1e9):
            if 5e8 <= number / per_second < 4e9:
                return datetime.fromtimestamp(number / per_second, UTC)
        raise ValueError(text)

    def _parse(self, text: str) -> datetime:
        if len(text) > 100 or not _DAY_AND_YEAR.search(text):
            raise ValueError(text)
        order, month = self._order_and_month(text)
        time = _parsed(text, order)
        # Given an impossible date, the parser tries other orders.
        if time is None or month not in (None, time.month):
            raise ValueError(text)
        return _in_range(time).replace(tzinfo=self._zone_of(time))

    def _order_and_month(self, text: str) -> tuple[_ParserOrder, int | None]:
        """How to read a date, and its month if that is written as a number."""
        if year_first := _YEAR_FIRST.match(text):
            return "YMD", int(year_first[2]) if year_first[2] else None
        if not (numbers := _day_and_month(text)):
            return "DMY", None
        order = "dmy" if numbers[0] == numbers[1] else self._order()
        if order is None:
            raise NoOrder(text)
        if evident_order(text) not in (None, order):
            raise WrongOrder(text)
        return ("DMY", numbers[1]) if order == "dmy" else ("MDY", numbers[0])

    def _zone_of(self, time: datetime) -> tzinfo:
        if not (name := time.tzname()):
            return self._zone
        seasons = [datetime(time.year, month, 1, tzinfo=self._zone) for month in (1, 7)]
        local = next((each for each in seasons if each.tzname() == name), None)
        if not local and not _PLAIN_ZONES.fullmatch(name):
            raise ValueError(name)
        return timezone((local or time).utcoffset() or timedelta())
