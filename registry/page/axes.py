"""Axes, and the shapes drawn against them.

A verifier draws each chart again and compares bytes, so only operations that IEEE 754 rounds exactly are used:
the C library's `log` and `pow` differ in the last bit from one machine to the next.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import NamedTuple

from registry.data.periods import first_day, last_day, parse_written
from registry.page.blocks import Shape, Tick
from registry.page.wording import number

Pair = tuple[float, float | None]

SIDE = 1000
_TINY, _HUGE = 1e-300, 1e300
_LN2 = 0.6931471805599453


def _log(value: float) -> float:
    """The natural logarithm, to five places."""
    mantissa, exponent = math.frexp(max(value, _TINY))
    z = (mantissa - 1) / (mantissa + 1)
    square = z * z
    return exponent * _LN2 + 2 * z * (1 + square * (1 / 3 + square * (1 / 5 + square / 7)))


def _exponent(value: float) -> int:
    return int(f"{value:e}".partition("e")[2])


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    marks: Sequence[tuple[float, str]]
    scale: Callable[[float], float] = float

    @cached_property
    def _ends(self) -> tuple[float, float]:
        return self.scale(self.low), self.scale(self.high)

    def share(self, value: float) -> float:
        """How far along the axis a value lies, from 0 to 1."""
        low, high = self._ends
        share = (self.scale(value) - low) / (high - low)
        return 0 if share <= 0 else 1 if share > 1 else share

    def across(self, value: float) -> str:
        return f"{100 * self.share(value):.1f}"

    def down(self, value: float) -> str:
        return f"{100 - 100 * self.share(value):.1f}"

    def anchor(self, value: float) -> str:
        """How to align text at a value so that it stays inside the plot."""
        return "start" if self.share(value) < 0.06 else "end" if self.share(value) > 0.94 else "middle"

    def x_ticks(self) -> list[Tick]:
        return [Tick(self.across(value), text, self.anchor(value)) for value, text in self.marks]

    def y_ticks(self) -> list[Tick]:
        return [Tick(self.down(value), text) for value, text in self.marks]


def _short(value: float) -> str:
    if value and not 1e-4 <= abs(value) < 1e6:
        digits, _, power = f"{value:.5e}".partition("e")
        return f"{float(digits):g}e{int(power)}"
    return f"{value:,.0f}" if abs(value) >= 1000 and value == int(value) else number(value, 6)


def linear(values: Iterable[float | None], *, percent: bool = False, whole: bool = False) -> Axis:
    """From one round number to another, with every value between them."""
    known = [min(max(value, -_HUGE), _HUGE) for value in values if value is not None] or [0]
    low, high = min(known), max(known)
    if high - low <= max(1e-4 * abs(high), 0.5 if whole else _TINY):
        margin = max(abs(high) / 10, whole) if abs(high) > 1e-200 else 1
        low, high = low - margin, high + margin
    rough = (high - low) / 6
    step = next(size for lead in (1, 2, 5, 10) if (size := float(f"{lead}e{_exponent(rough)}")) >= rough)
    step = max(step, 1) if whole else step
    places = [step * n for n in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)]
    texts = [f"{_short(100 * place)}%" if percent else _short(place) for place in places]
    return Axis(places[0], places[-1], list(zip(places, texts, strict=True)))


def logarithmic(values: Iterable[float | None]) -> Axis:
    """From the least value to the greatest, which must differ. What has sunk to zero is drawn on the floor."""
    known = [min(max(value, _TINY), _HUGE) for value in values if value is not None]
    low, high = min(known), max(known)
    first, last = _exponent(low), _exponent(high)
    step = (last - first) // 6 + 1
    leads = (1, 2, 5) if high <= 300 * low else (1,)
    powers = (power for power in range(first, last + 1) if power % step == 0)
    places = [float(f"{lead}e{power}") for power in powers for lead in leads]
    return Axis(low, high, [(place, _short(place)) for place in places if low <= place <= high], _log)


def start_of(period: str) -> int:
    """A written period's start, in days."""
    return first_day(*parse_written(period)).toordinal()


def end_of(period: str) -> int:
    return last_day(*parse_written(period)).toordinal() + 1


def between(first: str, last: str) -> Axis:
    """Time, from the end of one period to the end of another, labelled with those two."""
    low, high = end_of(first), end_of(last)
    return Axis(low, max(high, low + 1), [(low, first), (high, last)][low == high :])


def years(low: int, high: int) -> Axis:
    """Time in days, labelled with a few new years, or with its ends if it holds fewer than two."""
    first, last = date.fromordinal(low - 1).year + 1, date.fromordinal(high).year
    step = next(size for size in (1, 2, 5, 10, 20, 50, 100, 200, 500) if (last - first) // size < 6)
    marks = [(date(year, 1, 1).toordinal(), str(year)) for year in range(first, last + 1) if year % step == 0]
    ends = [(end, date.fromordinal(end).isoformat()) for end in (low, high)]
    return Axis(low, max(high, low + 1), marks if len(marks) > 1 else ends)


class Plot(NamedTuple):
    x: Axis
    y: Axis

    def _at(self, x: float, y: float) -> str:
        return f"{round(SIDE * self.x.share(x))} {SIDE - round(SIDE * self.y.share(y))}"

    def line(self, style: str, points: Iterable[Pair]) -> Shape:
        """A missing value breaks the line."""
        steps, pen = [], "M"
        for x, y in points:
            if y is not None:
                steps.append(pen + self._at(x, y))
            pen = "M" if y is None else "L"
        return Shape(f"line {style}", "".join(steps))

    def level(self, style: str, y: float) -> Shape:
        return self.line(style, [(self.x.low, y), (self.x.high, y)])

    def upright(self, style: str, x: float) -> Shape:
        return self.line(style, [(x, self.y.low), (x, self.y.high)])

    def dots(self, style: str, points: Iterable[Pair]) -> Shape:
        """Strokes of no length with round caps, which stay round when the plot is stretched."""
        return Shape(f"dots {style}", "".join(f"M{self._at(x, y)}h.01" for x, y in points if y is not None))

    def box(self, style: str, left: float, right: float, bottom: float, top: float) -> Shape:
        corners = ((left, bottom), (left, top), (right, top), (right, bottom))
        return Shape(f"box {style}", "M" + "L".join(self._at(*corner) for corner in corners) + "Z")
