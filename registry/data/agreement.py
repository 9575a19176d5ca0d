"""A record's values against a reader's own: which differ, and which only one side has.

The reader may hold an earlier or a later release than the owner's, so a value agrees if it matches the
record's as first logged or as it stands. Every first value that was later revised is listed, whichever
the reader has.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from registry.data.alignment import panel_places, panel_rows
from registry.data.panel import Bools, Floats, Ints, Observations, Panel
from registry.data.scale import common_factor, printed_unit, within_noise

MAX_EXAMPLES = 10
MAX_ROUNDING = 1e-3  # relative; a larger difference is never put down to the reader's printed decimals


@dataclass(frozen=True)
class Cell:
    """One value on both sides; None where a side has none."""

    period: int
    series: str
    column: str
    ours: float | None
    theirs: float | None


@dataclass
class Cells:
    """How many values there are of one kind, and the earliest few."""

    count: int = 0
    examples: list[Cell] = field(default_factory=list)

    def add(self, column: str, labels: Panel, chosen: Bools, ours: Floats, theirs: Floats) -> None:
        found = np.flatnonzero(chosen)
        self.count += len(found)
        for row, place in zip(*np.unravel_index(found[:MAX_EXAMPLES], chosen.shape), strict=True):
            own, other = (None if np.isnan(x) else float(x) for x in (ours[row, place], theirs[row, place]))
            self.examples.append(Cell(int(labels.periods[row]), labels.series[place], column, own, other))
        self.examples = sorted(self.examples, key=lambda cell: cell.period)[:MAX_EXAMPLES]


@dataclass
class Agreement:
    """Each of the record's values is compared, not theirs, or uncovered."""

    compared: int = 0
    uncovered: int = 0  # the reader's file has no such series or column, or stops short of the period
    different: Cells = field(default_factory=Cells)
    left_out: Cells = field(default_factory=Cells)  # only the reader has it, inside the record's range
    not_theirs: Cells = field(default_factory=Cells)  # only the record has it, inside the reader's range
    revised: Cells = field(default_factory=Cells)  # `ours` is the value as first logged
    factors: dict[str, dict[str, float]] = field(default_factory=dict)  # theirs over ours, where not 1


def check_against(first: Panel, latest: Panel, theirs: Observations) -> Agreement:
    """Compares a record with the reader's rows. `first` has the shape and the scale of `latest`."""
    result = Agreement()
    if not len(latest.periods):
        return result
    present = {column: ~np.isnan(values) for column, values in theirs.columns.items()}
    valued = theirs.periods[
        np.logical_or.reduce([np.zeros(len(theirs.periods), np.bool_), *present.values()])
    ]
    inside = valued[(valued >= latest.periods[0]) & (valued <= latest.periods[-1])]
    labels = Panel(np.union1d(latest.periods, inside), latest.series, {})
    reached = np.zeros(len(labels.periods), np.bool_)
    if len(valued):
        reached = (labels.periods >= valued.min()) & (labels.periods <= valued.max())
    own_rows = np.searchsorted(labels.periods, latest.periods)
    rows, places = panel_rows(labels, theirs.periods), panel_places(labels, theirs.names)[theirs.series]

    for column in latest.columns:
        was, now, other = np.full((3, len(labels.periods), len(labels.series)), np.nan)
        was[own_rows], now[own_rows] = first.columns[column], latest.columns[column]
        their_series = _lay_out(other, theirs.columns, column, rows, places)
        ours, given = ~np.isnan(now), ~np.isnan(other)
        both = ours & given
        different = both & ~within_noise(now, other) & ~within_noise(was, other)
        for place in np.flatnonzero(different.any(axis=0)):
            at = both[:, place]
            factor, unexplained = _explain(was[at, place], now[at, place], other[at, place])
            different[at, place] &= unexplained
            if factor is not None:
                result.factors.setdefault(column, {})[labels.series[place]] = factor
        not_theirs = ours & ~given & reached[:, None] & their_series
        result.compared += int(np.count_nonzero(both))
        result.uncovered += int(np.count_nonzero(ours & ~given & ~not_theirs))
        result.different.add(column, labels, different, now, other)
        result.left_out.add(column, labels, given & ~ours & ours.any(axis=0), now, other)
        result.not_theirs.add(column, labels, not_theirs, now, other)
        result.revised.add(column, labels, ours & ~np.isnan(was) & ~within_noise(was, now), was, other)
    return result


def _lay_out(grid: Floats, columns: Mapping[str, Floats], column: str, rows: Ints, places: Ints) -> Bools:
    """Writes the reader's column into the grid. Returns the series that it has, in whatever period."""
    has = np.zeros(grid.shape[1], np.bool_)
    if column in columns:
        known = ~np.isnan(columns[column]) & (places >= 0)
        has[places[known]] = True
        known &= rows >= 0
        grid[rows[known], places[known]] = columns[column][known]
    return has


@np.errstate(over="ignore")
def _explain(was: Floats, now: Floats, theirs: Floats) -> tuple[float | None, Bools]:
    """One series' factor, if it has one, and the values that neither it nor rounding explains."""
    # A rescaled history has more decimals than the vendor prints. One whole step is a real difference.
    rounding = np.minimum(0.99 * printed_unit(theirs), MAX_ROUNDING * np.abs(theirs))
    unexplained = ~(np.fmin(np.abs(theirs - now), np.abs(theirs - was)) < rounding)
    # Only levels are split. Returns that are all twice the reader's are false.
    if unexplained.any() and theirs.min() >= 0:
        for ours in (now, was):
            if (factor := common_factor(ours, theirs)) is not None:
                return factor, np.zeros_like(unexplained)
    return None, unexplained
