"""Periods as integers, and the moments at which they close.

Consecutive periods are consecutive integers: days since 1970-01-01, ISO weeks since the one that holds that
day, and months, quarters or years since the start of year 0. Times are POSIX seconds. This module does
without numpy, so that `status` can.
"""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import cache
from typing import Literal, get_args

from registry.errors import InputError

Frequency = Literal["daily", "weekly", "monthly", "quarterly", "yearly"]
FREQUENCIES: tuple[Frequency, ...] = get_args(Frequency)
PERIODS_PER_YEAR: dict[Frequency, int] = {
    "daily": 252,
    "weekly": 52,
    "monthly": 12,
    "quarterly": 4,
    "yearly": 1,
}
EXAMPLES: dict[Frequency, str] = {
    "daily": "2024-03-15",
    "weekly": "2024-W11",
    "monthly": "2024-03",
    "quarterly": "2024-Q1",
    "yearly": "2024",
}
FIRST_YEAR, LAST_YEAR = 1000, 2999
DAY = 86_400

_EPOCH = date(1970, 1, 1).toordinal()
_MONTHS = {"monthly": 1, "quarterly": 3, "yearly": 12}
_WRITTEN = re.compile(r"([12]\d{3})(?:-(\d\d)-(\d\d)|-?W(\d\d)|-(\d\d)|-?Q([1-4]))?", re.ASCII | re.I)
_CLOSE = re.compile(r"(\d{1,2}):([0-5]\d)(?: +([\w+/-]{1,64}))?", re.ASCII)


def period_of(day: date, frequency: Frequency) -> int:
    """The period that holds a day."""
    if frequency == "daily":
        return day.toordinal() - _EPOCH
    if frequency == "weekly":
        return (day.toordinal() - _EPOCH + 3) // 7
    return (day.year * 12 + day.month - 1) // _MONTHS[frequency]


def first_day(period: int, frequency: Frequency) -> date:
    if frequency == "daily":
        return date.fromordinal(period + _EPOCH)
    if frequency == "weekly":
        return date.fromordinal(period * 7 - 3 + _EPOCH)
    year, month = divmod(period * _MONTHS[frequency], 12)
    return date(year, month + 1, 1)


def last_day(period: int, frequency: Frequency) -> date:
    return first_day(period + 1, frequency) - timedelta(1)


def bounds(frequency: Frequency) -> tuple[int, int]:
    """The first and last period that a dataset may hold."""
    return period_of(date(FIRST_YEAR, 1, 8), frequency), period_of(date(LAST_YEAR, 12, 24), frequency)


def is_weekend(day: int) -> bool:
    return (day + 3) % 7 >= 5


def format_period(period: int, frequency: Frequency) -> str:
    day = first_day(period, frequency)
    if frequency == "weekly":
        return "{}-W{:02}".format(*day.isocalendar())
    if frequency == "quarterly":
        return f"{day.year}-Q{period % 4 + 1}"
    return day.isoformat()[: len(EXAMPLES[frequency])]


def parse_written(text: str) -> tuple[int, Frequency]:
    """Reads a period in any of the five written forms. Raises InputError."""
    try:
        if match := _WRITTEN.fullmatch(text.strip()):
            year, month, day, week, whole_month, quarter = (int(part or -1) for part in match.groups())
            frequency: Frequency
            if day >= 0:
                start, frequency = date(year, month, day), "daily"
            elif week >= 0:
                start, frequency = date.fromisocalendar(year, week, 1), "weekly"
            elif whole_month >= 0:
                start, frequency = date(year, whole_month, 1), "monthly"
            elif quarter >= 0:
                start, frequency = date(year, quarter * 3, 1), "quarterly"
            else:
                start, frequency = date(year, 1, 1), "yearly"
            return period_of(start, frequency), frequency
    except ValueError:
        pass
    raise InputError(f"{text[:40]!r} is not a period.", f"Write it like {', '.join(EXAMPLES.values())}.")


def parse_period(text: str, frequency: Frequency) -> int:
    """Reads a period of this frequency, or a day within one. Raises InputError."""
    period, written = parse_written(text)
    if written not in (frequency, "daily"):
        raise InputError(f"{text!r} is not a {frequency} period.", f"Write it like {EXAMPLES[frequency]}.")
    return period_of(first_day(period, written), frequency)


def parse_end(text: str, frequency: Frequency) -> int:
    """The last period of this frequency that has ended by the end of a written period or date."""
    return period_of(last_day(*parse_written(text)) + timedelta(1), frequency) - 1


@cache
def parse_close(text: str) -> tuple[timedelta, tzinfo]:
    """Reads a closing time such as `16:00 America/New_York`. The zone defaults to UTC."""
    match = _CLOSE.fullmatch(text.strip())
    if match and (hours := timedelta(hours=int(match[1]), minutes=int(match[2]))) <= timedelta(1):
        if match[3] in (None, "UTC"):
            return hours, UTC
        from zoneinfo import ZoneInfo

        try:
            return hours, ZoneInfo(match[3])
        except (KeyError, ValueError, OSError):
            pass
    raise InputError(f"{text[:80]!r} is not a closing time.", 'Write it like "16:00 America/New_York".')


@dataclass(frozen=True)
class Calendar:
    """A dataset's frequency and closing time. With none declared, periods close at 24:00 UTC."""

    frequency: Frequency
    close: str | None = None

    def label(self, period: int) -> str:
        return format_period(int(period), self.frequency)

    def _midnight(self, period: int) -> int:
        following = int(period) + 1
        if self.frequency != "daily":
            following = period_of(first_day(following, self.frequency), "daily")
        return following * DAY

    def closes(self, period: int) -> int:
        """The moment at which a period closes."""
        if self.close is None:
            return self._midnight(period)
        hours, zone = parse_close(self.close)
        day = last_day(int(period), self.frequency)
        return int((datetime(day.year, day.month, day.day, tzinfo=zone) + hours).timestamp())

    def opens_after(self, origin: int) -> int:
        """The moment at which the window after `origin` opens, for credit.

        It is never later than 24:00 UTC, or a far western closing time would buy hours of hindsight.
        """
        return min(self.closes(origin), self._midnight(origin))

    def last_closed(self, moment: float) -> int:
        """The latest period that has closed at a moment."""
        period = period_of(date.fromordinal(int(moment // DAY) + _EPOCH + 1), self.frequency)
        while self.closes(period) > moment:
            period -= 1
        return period

    def overdue(self, last: int, moment: float, weekends: bool) -> int:
        """How many periods after `last` have closed. Days count only on weekdays unless `weekends`."""
        closed = range(last + 1, self.last_closed(moment) + 1)
        if self.frequency != "daily" or weekends:
            return len(closed)
        weeks = len(closed) // 7
        return weeks * 5 + sum(not is_weekend(day) for day in closed[weeks * 7 :])

    def following(self, period: int, weekends: bool) -> int:
        """The next period that is expected to have a value."""
        period += 1
        while self.frequency == "daily" and not weekends and is_weekend(period):
            period += 1
        return period
