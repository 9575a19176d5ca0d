"""Every way in which one cell can be read as a date. Choosing among them takes the whole column."""

import re
from collections.abc import Callable, Mapping
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

from registry.data.periods import DAY, FIRST_YEAR, LAST_YEAR, Frequency, period_of
from registry.ingest.words import MONTHS, fold

CERTAIN = ""  # the style of the reading that holds unless the whole column speaks for another
STYLES = ("dmy", "mdy", "ymd", "year.month", "year.m", "year.quarter", "year.fraction", "serial")
MAX_DATES = 1_000_000  # distinct dates or times in one file
PIVOT = 50  # two-digit years run from 1950 to 2049


class When(NamedTuple):
    day: int  # the first of the period, in days since 1970
    grain: Frequency = "daily"
    second: int = 0
    zone: Literal["", "utc", "offset"] = ""
    short_year: bool = False


Readings = Mapping[str, When]

_SERIAL_OF_1970 = 25_569
_ISO = re.compile(r"[12]\d{3}-\d\d-\d\d", re.ASCII)
_NUMERIC = re.compile(r"(\d+)(?:[.,](\d+))?", re.ASCII)
_REMARK = re.compile(r"(?: ?(?:\*+|\([a-z]{1,4}\.?\)|\[\w{1,8}\]|\(\d\))| [pre]| \d\))$")
_TIME = re.compile(
    r"(?:t|,? +|_)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?([ap]m)? ?"
    r"(z|utc|gmt|(?!uhr)[a-z]{2,4})? ?([+-]\d\d(?::?\d\d)?)?"
    r"(?: ?uhr| \(.*\)|\[.*\]| [a-z]+/[a-z_/]+)?(?= \d{4}$|$)",
    re.ASCII,
)
_TIME_WITHOUT_COLONS = re.compile(r"(?<=\d{4})[ t](\d\d)(\.?)(\d\d)\2(\d\d)(?=z?$)", re.ASCII)
_DAY_NAMES = (
    "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*|mo|di|mi|do|fr|sa|so|[a-z]+(?:tag|dag|di)|mittwoch|dimanche"
)
_WEEKDAY = re.compile(rf"^(?:{_DAY_NAMES})\.?,? (?=.{{6}})|,? \(?(?:{_DAY_NAMES})\)?$")
_RANGE = re.compile(r"(\d{4}-\d\d-\d\d)(?:/| - | to )(\d{4}-\d\d-\d\d)", re.ASCII)
_SEPARATED = re.compile(r"[^\W_][\w ./,:'-]*")
_TOKEN = re.compile(r"[0-9]+|[^\W\d_]+")
_FILLERS = frozenset(fold("st nd rd th er de del of d \u0433 年 月 日 년 월 일").split())
_LETTERS = {
    **dict.fromkeys(("q", "qtr", "quarter", "quartal", "t", "trim", "trimestre", "k"), "Q"),
    **dict.fromkeys(("w", "wk", "week"), "W"),
    **dict.fromkeys(("m", "mm"), "M"),
    **dict.fromkeys(("y", "yr", "cy", "x", "a"), "A"),
}
_FOOTNOTES = "'⁰¹²³⁴⁵⁶⁷⁸⁹⁽⁾†‡"  # and the apostrophe that marks text in a spreadsheet
_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4}


def _day(year: int, month: int, day: int, grain: Frequency = "daily") -> When:
    short = year < 100
    if short:
        year += 1900 if year >= PIVOT else 2000
    if not FIRST_YEAR < year < LAST_YEAR:
        raise ValueError(year)
    return When(period_of(date(year, month, day), "daily"), grain, short_year=short)


def _month(year: int, month: int) -> When:
    return _day(year, month, 1, "monthly")


def _quarter(year: int, quarter: int) -> When:
    return _day(year, quarter * 3 - 2, 1, "quarterly")


def _week(year: int, week: int) -> When:
    monday = date.fromisocalendar(year, week, 1)
    return _day(monday.year, monday.month, monday.day, "weekly")


def _fraction(year: int, digits: str) -> When:
    """A year with the share of it that has passed, at the start or the middle of a month."""
    halves = float("0." + digits) * 24
    if abs(halves - round(halves)) > 24 * 0.51 / 10 ** min(max(len(digits), 2), 3):
        raise ValueError(digits)
    return _month(year, round(halves) // 2 + 1)


def _possible(builders: Mapping[str, Callable[[], When]]) -> Readings:
    found = {}
    for style, build in builders.items():
        try:
            found[style] = build()
        except ValueError:
            continue
    return found


def _numeric(whole: str, decimals: str) -> Readings:
    number, size, year = int(whole), len(whole), int(whole[:4])
    plausible, exact = 1500 <= year < 2200, not decimals.strip("0")
    builders: dict[str, Callable[[], When]] = {}
    if size == 4 and 1000 < year < 2200:
        if exact:
            builders[CERTAIN] = lambda: _day(year, 1, 1, "yearly")
        elif len(decimals) <= 2:
            # A spreadsheet drops the zero of 2023.10, so 2023.1 can be October, January or a first quarter.
            builders["year.month"] = lambda: _month(year, int(decimals.ljust(2, "0")))
            builders["year.m"] = lambda: _month(year, int(decimals))
            if len(decimals) == 1:
                builders["year.quarter"] = lambda: _quarter(year, int(decimals))
        builders["year.fraction"] = lambda: _fraction(year, decimals or "0")
    elif size == 5 and 10_000 <= number < 73_000:
        second = min(round(float("0." + decimals) * DAY), DAY - 1)
        builders["serial"] = lambda: When(number - _SERIAL_OF_1970, second=second)
        if plausible and exact:
            builders["year.quarter"] = lambda: _quarter(year, number % 10)
    elif size == 6 and plausible and exact and number % 100 == 13:  # the year as a whole
        builders[CERTAIN] = lambda: _day(year, 1, 1, "yearly")
    elif size == 6 and plausible and exact:
        builders[CERTAIN] = lambda: _month(year, number % 100)
        builders["year.quarter"] = lambda: _quarter(year, number % 100)
    elif size in (8, 12, 14) and plausible and exact:
        second = int(whole[8:10] or 0) * 3600 + int(whole[10:12] or 0) * 60 + int(whole[12:] or 0)
        if second < DAY:
            builders[CERTAIN] = lambda: _day(year, int(whole[4:6]), int(whole[6:8]))._replace(second=second)
    elif 9 <= size <= 19 and 10**8 <= (seconds := number // 1000 ** ((size - 8) // 3)) < 2**32:
        builders[CERTAIN] = lambda: When(seconds // DAY, second=seconds % DAY, zone="utc")
    if exact and (size == 6 or (size == 8 and "1900" <= whole[4:] < "2100")):
        return {**_possible(builders), **_spelled(f"{whole[:2]}-{whole[2:4]}-{whole[4:]}")}
    return _possible(builders)


def _spelled(text: str) -> Readings:
    """Reads a date by the shape of its parts: Y has four digits, n one or two, and N is a month's name."""
    shape, parts = "", []
    for token in _TOKEN.findall(text):
        if token in _FILLERS:
            continue
        if token in _LETTERS:
            shape += _LETTERS[token]
        elif token in MONTHS or token in _ROMAN:
            shape += "N" if token in MONTHS else "R"
            parts.append(MONTHS.get(token) or _ROMAN[token])
        elif token.isascii() and token.isdigit() and (len(token) < 3 or (len(token) == 4 and token > "1")):
            shape += "Y" if len(token) == 4 else "n"
            parts.append(int(token))
        else:
            return {}
    a, b, c = (*parts, 0, 0, 0)[:3]
    two_digit_end = text[-2:].isdigit()
    builders: dict[str, Callable[[], When]] = {}
    match shape:
        case "Ynn" | "YNn" | "YMnn":
            builders[CERTAIN] = lambda: _day(a, b, c)
        case "nNY" | "nNn" if two_digit_end or shape == "nNY":
            builders[CERTAIN] = lambda: _day(c, b, a)
            if shape == "nNn":
                builders["ymd"] = lambda: _day(a, b, c)
        case "NnY" | "Nnn" if two_digit_end:
            builders[CERTAIN] = lambda: _day(c, a, b)
        case "nnY" | "nnn" if "," not in text and ":" not in text and (two_digit_end or shape == "nnY"):
            builders = {"dmy": lambda: _day(c, b, a), "mdy": lambda: _day(c, a, b)}
            if shape == "nnn" and text[:2].isdigit():
                builders["ymd"] = lambda: _day(a, b, c)
        case "Yn" if ":" in text or not (two_digit_end or "月" in text or fold("월") in text):
            builders = {"year.m": lambda: _month(a, b), "year.quarter": lambda: _quarter(a, b)}
        case "Yn":
            builders = {CERTAIN: lambda: _month(a, b), "year.quarter": lambda: _quarter(a, b)}
        case "YN" | "YMn":
            builders[CERTAIN] = lambda: _month(a, b)
        case "nN" if text[:2].isdigit():
            builders[CERTAIN] = lambda: _month(a, b)
        case "nY" | "NY" | "MnY" | "Nn" if two_digit_end:
            builders[CERTAIN] = lambda: _month(b, a)
        case "nn" if text[2:3] == "/" and len(text) == 5:
            builders[CERTAIN] = lambda: _month(b, a)
        case "YQn" | "YnQ" | "YR" | "YRQ" | "YQR":
            builders[CERTAIN] = lambda: _quarter(a, b)
        case "nQn" if text[:2].isdigit():
            builders[CERTAIN] = lambda: _quarter(a, b)
        case "QnY" | "nQY" | "RY" | "RQY" | "Qnn" | "nQn" if two_digit_end:
            builders[CERTAIN] = lambda: _quarter(b, a)
        case "YWn":
            builders[CERTAIN] = lambda: _week(a, b)
        case "NNY" if a % 3 == 1 and b == a + 2:
            builders[CERTAIN] = lambda: _quarter(c, b // 3)
        case "YNN" if b % 3 == 1 and c == b + 2:
            builders[CERTAIN] = lambda: _quarter(a, c // 3)
        case "WnY":
            builders[CERTAIN] = lambda: _week(b, a)
        case "Y" | "AY" | "YA":
            builders[CERTAIN] = lambda: _day(a, 1, 1, "yearly")
    return _possible(builders)


def _timed(text: str, time: re.Match[str]) -> Readings:
    hour, minute, second = (int(part or 0) for part in time.groups()[:3])
    half, name, offset = time.groups()[3:]
    if (hour, minute, second) == (24, 0, 0):
        hour, minute, second = 23, 59, 59
    if hour > (12 if half else 23) or minute > 59 or second > 59:
        return {}
    if half:
        hour = hour % 12 + 12 * (half == "pm")
    universal = not offset.strip("+-0:") if offset else name in ("z", "utc", "gmt")
    zone: Literal["", "utc", "offset"] = "utc" if universal else "offset" if name or offset else ""
    days = readings(text[: time.start()] + text[time.end() :])
    return {
        style: when._replace(second=hour * 3600 + minute * 60 + second, zone=zone)
        for style, when in days.items()
        if when.grain == "daily"
    }


@lru_cache(maxsize=MAX_DATES)
def readings(cell: str) -> Readings:
    """The dates that a cell could be, by style. Empty where it is no date."""
    if len(cell) > 70:
        return {}
    if _ISO.fullmatch(cell):
        return _possible({CERTAIN: lambda: _day(int(cell[:4]), int(cell[5:7]), int(cell[8:]))})
    if number := _NUMERIC.fullmatch(cell):
        if len(number[1]) <= 2 and len(number[2] or "") == 4 and "1900" <= number[2] < "2100":
            return _spelled(cell)
        return _numeric(number[1], number[2] or "")
    text = _REMARK.sub("", " ".join(fold(cell.strip(_FOOTNOTES)).split()))
    text = _TIME_WITHOUT_COLONS.sub(r" \1:\3:\4", text)
    if time := _TIME.search(text):
        return _timed(text, time)
    if span := _RANGE.fullmatch(text):
        return readings(span[2])
    if _NUMERIC.fullmatch(text):
        return readings(text)
    text = _WEEKDAY.sub("", text)
    return _spelled(text) if _SEPARATED.fullmatch(text) else {}


def grain_of(cell: str) -> Frequency:
    """The length of period that a date most likely names."""
    return next(iter(readings(cell).values())).grain


def is_bare_number(cell: str) -> bool:
    """Whether a date could just as well be a value, as 2024, 202403 and 45292 could."""
    return _NUMERIC.fullmatch(cell) is not None
