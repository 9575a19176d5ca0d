"""Observations as rows, the way they arrive, and as a panel, the way the engine reads them.

NaN means that there is no value. A dataset without named series has the one series `""`.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Codes = NDArray[np.int32]
Bools = NDArray[np.bool_]

UNNAMED = ("",)
MAX_CELLS = 100_000_000  # periods by series by columns, in one dataset
MAX_SERIES = 100_000
MAX_COLUMNS = 1_000


@dataclass(frozen=True)
class Observations:
    """Rows of values. Row i belongs to `periods[i]` and the series `names[series[i]]`; no pair repeats."""

    periods: Codes
    series: Codes
    names: tuple[str, ...]
    columns: Mapping[str, Floats]


@dataclass(frozen=True)
class Panel:
    """One array of periods by series for each column. Periods ascend; series are in the order first seen."""

    periods: Ints
    series: tuple[str, ...]
    columns: Mapping[str, Floats]

    @property
    def named(self) -> bool:
        return self.series != UNNAMED

    def rows(self, chosen: slice | Ints | Bools) -> "Panel":
        columns = {name: values[chosen] for name, values in self.columns.items()}
        return Panel(self.periods[chosen], self.series, columns)

    def through(self, period: int) -> "Panel":
        return self.rows(slice(int(np.searchsorted(self.periods, period, side="right"))))


def has_weekends(days: Ints) -> bool:
    """Whether Saturdays and Sundays are ordinary days of a daily series. A stray one does not count."""
    weekdays = (days + 3) % 7
    return all(np.count_nonzero(weekdays == day) * 10 >= len(days) > 0 for day in (5, 6))
