"""Finds incoming rows in a panel, at a cost that follows the rows and not the panel."""

from collections.abc import Iterator, Sequence

import numpy as np

from registry.data.panel import Bools, Codes, Ints, Panel


def panel_rows(panel: Panel, periods: Codes) -> Ints:
    """The panel's row for each period, or -1."""
    if not len(periods):
        return np.empty(0, np.int64)
    first, last = int(periods.min()), int(periods.max())
    start, stop = np.searchsorted(panel.periods, [first, last + 1])
    table = np.full(last + 1 - first, -1)
    table[panel.periods[start:stop] - first] = np.arange(start, stop)
    return table[periods - first]


def panel_places(panel: Panel, names: Sequence[str]) -> Ints:
    """The place of each name among the panel's series, or -1."""
    places = {name: place for place, name in enumerate(panel.series)}
    return np.array([places.get(name, -1) for name in names], np.int64)


def by_series(series: Codes, chosen: Bools) -> Iterator[tuple[int, Ints]]:
    """Each series code among the chosen rows, with those rows' positions."""
    positions = np.flatnonzero(chosen)
    if len(positions):
        positions = positions[np.argsort(series[positions], kind="stable")]
        for group in np.split(positions, np.flatnonzero(np.diff(series[positions])) + 1):
            yield int(series[group[0]]), group
