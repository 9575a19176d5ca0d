"""What an append would change: values added, values revised and series rescaled.

Multiplying the logged values by the factors and then applying the rows gives a panel that agrees with every
incoming value, so the same append changes nothing a second time. A gap never erases a value. Whether a
change is allowed is for the caller to decide. Incoming values are finite or NaN.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from registry.data.alignment import by_series, panel_places, panel_rows
from registry.data.panel import Bools, Floats, Ints, Observations, Panel
from registry.data.scale import FEWEST, common_factor, within_noise

MAX_EXAMPLES = 10


@dataclass(frozen=True)
class Revision:
    period: int
    series: str
    column: str
    old: float
    new: float


@dataclass(frozen=True)
class Changes:
    """What must be logged. Each incoming value is counted once: added, revised, rescaled or unchanged."""

    rows: Observations
    factors: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # by column, then series
    added: int = 0
    revised: int = 0
    rescaled: int = 0
    unchanged: int = 0
    examples: list[Revision] = field(default_factory=list)

    @property
    def empty(self) -> bool:
        return not (self.rows.columns or self.factors)


def compare(current: Panel | None, incoming: Observations) -> Changes:
    """Compares incoming rows with the latest vintage. The result may share arrays with `incoming`."""
    present = {column: ~np.isnan(values) for column, values in incoming.columns.items()}
    total = _count(present)
    if current is None or not len(current.periods):
        return Changes(_only(incoming, present), added=total)

    rows = panel_rows(current, incoming.periods)
    places = panel_places(current, incoming.names)[incoming.series]
    outside = (rows < 0) | (places < 0)
    to_log = dict(present)
    factors: dict[str, dict[str, float]] = {}
    examples: list[Revision] = []
    overlapping = revised = rescaled = 0
    for column, new in incoming.columns.items():
        if column not in current.columns:
            continue
        old = current.columns[column][rows, places]
        old[outside] = np.nan
        overlap = present[column] & ~np.isnan(old)
        changed = overlap & ~within_noise(old, new)
        to_log[column] = (present[column] & ~overlap) | changed
        suspects = np.bincount(incoming.series[changed], minlength=len(incoming.names)) >= FEWEST
        for code, group in by_series(incoming.series, overlap & suspects[incoming.series]):
            factor = _rescaling(
                current.columns[column][:, places[group[0]]], rows[group], old[group], new[group]
            )
            if factor is not None:
                factors.setdefault(column, {})[incoming.names[code]] = factor
                to_log[column][group] = ~within_noise(old[group] * factor, new[group])
                changed[group] = False
                rescaled += len(group)
        overlapping += int(np.count_nonzero(overlap))
        revised += int(np.count_nonzero(changed))
        examples += _revisions(incoming, column, old, changed)
    return Changes(
        _only(incoming, to_log),
        factors,
        added=total - overlapping,
        revised=revised,
        rescaled=rescaled,
        unchanged=overlapping - revised - rescaled,
        examples=sorted(examples, key=lambda example: example.period)[:MAX_EXAMPLES],
    )


def _count(chosen: Mapping[str, Bools]) -> int:
    return sum(int(np.count_nonzero(cells)) for cells in chosen.values())


def _rescaling(logged: Floats, rows: Ints, old: Floats, new: Floats) -> float | None:
    """One series' factor. The overlap must reach its latest value, whose scale the next value continues."""
    return common_factor(old, new) if np.isnan(logged[rows.max() + 1 :]).all() else None


def _revisions(incoming: Observations, column: str, old: Floats, changed: Bools) -> list[Revision]:
    """The earliest revisions in one column."""
    positions = np.flatnonzero(changed)
    earliest = positions[np.argsort(incoming.periods[positions], kind="stable")[:MAX_EXAMPLES]]
    new = incoming.columns[column]
    return [
        Revision(
            int(incoming.periods[i]), incoming.names[incoming.series[i]], column, float(old[i]), float(new[i])
        )
        for i in earliest
    ]


def _only(incoming: Observations, chosen: Mapping[str, Bools]) -> Observations:
    """The chosen cells, without the rows, series and columns that have none. Copies only what it must."""
    chosen = {column: cells for column, cells in chosen.items() if cells.any()}
    wanted = np.zeros(len(incoming.periods), np.bool_)
    for cells in chosen.values():
        wanted |= cells
    kept = slice(None) if wanted.all() else np.flatnonzero(wanted)
    columns = {}
    for column, cells in chosen.items():
        values, cells = incoming.columns[column][kept], cells[kept]
        columns[column] = values if (cells | np.isnan(values)).all() else np.where(cells, values, np.nan)
    series = incoming.series[kept]
    used = np.zeros(len(incoming.names), np.bool_)
    used[series] = True
    if not used.all():
        series = (np.cumsum(used, dtype=np.int32) - 1)[series]
    names = tuple(incoming.names[code] for code in np.flatnonzero(used))
    return Observations(incoming.periods[kept], series, names, columns)
