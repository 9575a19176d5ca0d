"""Signs that an append is a mistake: a move far beyond any so far, or a series that is missing."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from registry.data.alignment import by_series, panel_places, panel_rows
from registry.data.changes import Changes
from registry.data.panel import Floats, Ints, Panel

FEWEST_LOGGED = 24
TIMES = 3
MAX_MOVES = 20
_TIE = 1 + 1e-10  # exactly three times is not over three times, however the floats round


@dataclass(frozen=True)
class Move:
    """A step from a series' previous value to its value at `period`.

    `largest` is the largest step so far: a fraction (0.01 is 1%) if `relative`, else a difference.
    """

    period: int
    series: str
    column: str
    before: float
    after: float
    largest: float
    relative: bool


def extreme_moves(current: Panel | None, changes: Changes) -> list[Move]:
    """The earliest moves, into or out of a new or revised value, that exceed three times the largest logged.

    A move joins consecutive values, however long the gap between them. It is a ratio, up or down alike,
    where all of the series' values are positive, and otherwise a difference. A series is judged once it has
    24 logged values and has moved.
    """
    if current is None:
        return []
    rows = changes.rows
    places = panel_places(current, rows.names)
    moves: list[Move] = []
    for column, values in rows.columns.items():
        if column not in current.columns:
            continue
        for code, group in by_series(rows.series, ~np.isnan(values) & (places >= 0)[rows.series]):
            name = rows.names[code]
            logged = current.columns[column][:, places[code]] * changes.factors.get(column, {}).get(name, 1)
            known = ~np.isnan(logged)
            if np.count_nonzero(known) >= FEWEST_LOGGED:
                history = current.periods[known], logged[known]
                moves += _moves(name, column, history, (rows.periods[group].astype(np.int64), values[group]))
    return sorted(moves, key=lambda move: move.period)[:MAX_MOVES]


@np.errstate(over="ignore", invalid="ignore")
def _moves(series: str, column: str, logged: tuple[Ints, Floats], new: tuple[Ints, Floats]) -> list[Move]:
    """One series' extreme moves, given the periods and values that are logged and those that are new."""
    relative = bool(logged[1].min() > 0 and new[1].min() > 0)

    def steps(values: Floats) -> Floats:
        return np.abs(np.diff(np.log(values) if relative else values))

    largest = steps(logged[1]).max()
    if largest == 0:
        return []
    # `unique` keeps the first of equal periods, so a new value takes the place of a logged one.
    periods, source = np.unique(np.concatenate([new[0], logged[0]]), return_index=True)
    values = np.concatenate([new[1], logged[1]])[source]
    shown = float(np.expm1(largest) if relative else largest)
    return [
        Move(int(periods[i + 1]), series, column, float(values[i]), float(values[i + 1]), shown, relative)
        for i in np.flatnonzero(steps(values) > TIMES * largest * _TIE)[:MAX_MOVES]
    ]


def absent_series(
    current: Panel | None, changes: Changes, used: Mapping[str, Collection[str] | None]
) -> list[tuple[int, str, str]]:
    """Each period, column and series where a new period lacks a value that the period before it has.

    `used` maps the columns that matter to their series, None meaning all. A series that stops is listed
    once, at its first absence. A dataset without named series has none to lack.
    """
    if current is None or not current.named or not used:
        return []
    rows = changes.rows
    fresh = np.unique(rows.periods[panel_rows(current, rows.periods) < 0])
    timeline = np.union1d(current.periods, fresh)
    after = np.searchsorted(timeline, fresh)
    after = after[after > 0]
    if not len(after):
        return []
    # Only the new periods and those just before them are laid out.
    names = tuple(dict.fromkeys(current.series + rows.names))
    near = Panel(timeline[np.union1d(after - 1, after)], names, {})
    new = np.searchsorted(near.periods, timeline[after])
    logged = panel_rows(current, near.periods.astype(np.int32))
    at, places = panel_rows(near, rows.periods), panel_places(near, rows.names)[rows.series]
    absent = []
    for column, series in used.items():
        has = np.zeros((len(near.periods), len(names)), np.bool_)
        if column in current.columns:
            has[logged >= 0, : len(current.series)] = ~np.isnan(current.columns[column][logged[logged >= 0]])
        if column in rows.columns:
            given = (at >= 0) & ~np.isnan(rows.columns[column])
            has[at[given], places[given]] = True
        wanted = set(names if series is None else series)
        lacking = has[new - 1] & ~has[new] & np.array([name in wanted for name in names])
        absent += [(int(near.periods[new[row]]), column, names[place]) for row, place in np.argwhere(lacking)]
    return sorted(absent)
