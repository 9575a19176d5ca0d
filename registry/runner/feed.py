"""A panel's rows on their way to a rule's process, each sent once and none before its turn."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from registry.data.panel import Panel
from registry.data.periods import Frequency

# pandas' name for each frequency, and what turns our periods into its ordinals.
PANDAS_PERIODS: dict[Frequency, tuple[str, int]] = {
    "daily": ("D", 0),
    "weekly": ("W-SUN", 1),
    "monthly": ("M", -1970 * 12),
    "quarterly": ("Q-DEC", -1970 * 4),
    "yearly": ("Y-DEC", -1970),
}


class Feed:
    """Tracks what one process has been sent. Even a series' name waits for its first value."""

    def __init__(self, panel: Panel, frequency: Frequency, columns: Sequence[str], panel_form: bool) -> None:
        self._panel = panel
        self._columns = [panel.columns[name] for name in columns]
        self._offset = PANDAS_PERIODS[frequency][1]
        self._panel_form = panel_form
        self._by_name = np.array(sorted(range(len(panel.series)), key=panel.series.__getitem__), np.int64)
        self._codes = np.full(len(panel.series), -1)
        self._sent = 0
        self.places: dict[str, int] = {}  # in the panel, of each series sent so far

    def through(self, row: int) -> tuple[dict[str, Any], bytes]:
        """The new series' names, and the new rows as doubles: ordinal, series code, then the columns."""
        span, self._sent = slice(self._sent, row + 1), row + 1
        periods = self._panel.periods[span]
        wanted = np.full((len(periods), len(self._by_name)), not self._panel_form)
        for values in self._columns:
            wanted |= ~np.isnan(values[span])
        rows, ranks = np.nonzero(wanted[:, self._by_name])
        places = self._by_name[ranks]
        fresh = np.flatnonzero(wanted.any(axis=0) & (self._codes < 0))
        self._codes[fresh] = len(self.places) + np.arange(len(fresh))
        named = {self._panel.series[place]: int(place) for place in fresh}
        self.places |= named
        cells = [values[span][rows, places] for values in self._columns]
        table = np.column_stack([periods[rows] + self._offset, self._codes[places], *cells])
        return {"names": list(named)}, table.astype(np.float64, copy=False).tobytes()
