"""How names, times and numbers are written. Nothing here depends on the locale."""

from collections.abc import Iterable, Mapping
from typing import Any

from registry.protocol.checks import figure
from registry.protocol.events import counted

Json = Mapping[str, Any]

NOTHING = "\N{EM DASH}"
TIMES = "\N{MULTIPLICATION SIGN}"
MAIN_SEGMENTS = ("in_sample", "holdout", "prospective")
SEGMENT_NAMES = {
    "in_sample": "In sample",
    "holdout": "Historical out-of-sample",
    "interim": "Historical, arrived after the freeze",
    "self_dated": "Forward, by the owner's clock only",
    "prospective": "Prospective",
}
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)


def segment_name(report: Json, segment: str) -> str:
    if segment == "holdout" and is_reused(report):
        return "Holdout, reused: not out-of-sample"
    return SEGMENT_NAMES[segment]


def is_reused(report: Json) -> bool:
    """A sealed holdout that someone else has read is as good as reused already."""
    return bool(report["reads"]["holdout"]["before_freeze"])


def is_submitted(report: Json) -> bool:
    return bool(report["terms"]["calls_from"] == "submitted")


def dig(table: Json | None, *keys: str) -> Any:
    """A nested field, or None: sealed and withheld segments have few of theirs."""
    found: Any = table
    for key in keys:
        found = found.get(key) if found else None
    return found


def day(time: str) -> str:
    return f"{int(time[8:10])} {_MONTHS[int(time[5:7]) - 1]} {time[:4]}"


def moment(time: str) -> str:
    return f"{day(time)} at {time[11:16]} UTC"


def how_often(times: int) -> str:
    return {1: "once", 2: "twice"}.get(times, f"{times:,} times")


def duration(seconds: int) -> str:
    units = ((86_400, "day"), (3_600, "hour"), (60, "minute"), (1, "second"))
    return next(counted(seconds // size, unit) for size, unit in units if seconds % size == 0)


def whole(value: int | None) -> str:
    return NOTHING if value is None else f"{value:,}"


def number(value: float | None, digits: int = 4) -> str:
    if value is None:
        return NOTHING
    return f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value:z.{digits}g}"


def percent(value: float | None, decimals: int = 1) -> str:
    return NOTHING if value is None else f"{value:z,.{decimals}%}"


def chance(p: float | None) -> str:
    """A probability is never rounded to 0 or 1, which would claim certainty."""
    if p is None:
        return NOTHING
    return "<0.001" if p < 0.001 else ">0.999" if p > 0.999 else f"{p:.3f}"


def e_value(value: float | None) -> str:
    """One that is short of a bar is never rounded up to it."""
    if value is None or not 10 <= value < 1e9:
        return number(value, 3)
    return f"{int(value * 10) / 10:g}" if value < 100 else f"{int(value):,}"


def headline(report: Json, value: float | None) -> str:
    if value is None:
        return NOTHING
    return f"{value:z,.2f}" if report["kind"] == "position" else figure(report, value)


def setting(parameters: Json | None) -> str:
    return ", ".join(f"{name} = {value}" for name, value in (parameters or {}).items()) or NOTHING


def listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def baseline_name(report: Json) -> str:
    return f"the baseline ({report['baseline']})" if report["baseline"] else "the baseline"
