"""What the distances between days say about a frequency. Days are counted from 1970-01-01."""

from collections.abc import Iterable

import numpy as np

from registry.data.panel import Bools, Ints
from registry.data.periods import FREQUENCIES, Frequency

# The usual days from one row to the next, allowing for weekends and holidays.
_STEPS: dict[Frequency, tuple[int, int]] = {
    "daily": (1, 4),
    "weekly": (5, 9),
    "monthly": (26, 35),
    "quarterly": (86, 96),
    "yearly": (360, 371),
}
_MONTHS = {"monthly": 1, "quarterly": 3, "yearly": 12}
_MONTHS_BEFORE_1970 = 1970 * 12


def distinct(days: Iterable[int]) -> Ints:
    return np.array(sorted(set(days)), np.int64)


def periods_of(days: Ints, frequency: Frequency) -> Ints:
    if frequency == "daily":
        return days
    if frequency == "weekly":
        return (days + 3) // 7
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    return (months + _MONTHS_BEFORE_1970) // _MONTHS[frequency]


def first_days(periods: Ints, frequency: Frequency) -> Ints:
    if frequency == "daily":
        return periods
    if frequency == "weekly":
        return periods * 7 - 3
    months = periods * _MONTHS[frequency] - _MONTHS_BEFORE_1970
    return months.astype("datetime64[M]").astype("datetime64[D]").astype(np.int64)


def weekdays(days: Ints) -> Ints:
    """Monday is 0."""
    return (days + 3) % 7


def on_weekend(days: Ints) -> Bools:
    return weekdays(days) >= 5


def weekdays_before(days: Ints) -> Ints:
    """A running count, so that a difference is the number of weekdays in a range."""
    return (days + 3) // 7 * 5 + np.minimum(weekdays(days), 5)


def is_finer(one: Frequency, other: Frequency) -> bool:
    return FREQUENCIES.index(one) < FREQUENCIES.index(other)


def spacing(days: Ints) -> Frequency | None:
    """The frequency that most steps between distinct, ascending days fit, if few of them are shorter."""
    steps = np.diff(days)
    if len(steps) > 2 and (steps == 28).all():
        return None  # every fourth week
    for frequency, (least, most) in _STEPS.items():
        fitting = np.count_nonzero((steps >= least) & (steps <= most))
        # A short step at the end is a running period; any other is a row too many for this frequency.
        shorter = np.count_nonzero(steps[:-1] < least)
        if fitting and 2 * fitting >= len(steps) + (frequency == "daily") and shorter <= len(steps) // 5:
            return frequency
    return None


def coverage(days: Ints, frequency: Frequency) -> float:
    """The share of the periods from the first to the last that have a row. 0 where two share a period."""
    if frequency == "daily":
        counted = days if on_weekend(days).any() else weekdays_before(days)
    else:
        counted = periods_of(days, frequency)
        if (np.diff(counted) == 0).any():
            return 0.0
    return len(days) / int(counted[-1] - counted[0] + 1)
