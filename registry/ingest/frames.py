"""A pandas DataFrame or Series as a grid, laid out as `to_csv` would write it."""

import math
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd

from registry.data.panel import Floats
from registry.errors import InputError
from registry.ingest.bulk import Planner
from registry.ingest.dates import is_bare_number, readings
from registry.ingest.grid import Block, Coded, Grid, check_text_cells
from registry.ingest.numbers import stored

_HEAD = 200  # rows that are spelled out as text, to find the table by
_HEAD_CELLS = 20_000
_CALENDAR_PERIODS = ("D", "M", "Q-DEC", "Y-DEC")


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value.strip()
    if value is None or value is pd.NaT or value is pd.NA:
        return ""
    if isinstance(value, pd.Period):
        # A fiscal quarter's name is not that of the calendar quarter in which it ends.
        return str(value) if value.freqstr in _CALENDAR_PERIODS else str(value.asfreq("D", "end"))
    if isinstance(value, datetime) and str(value.tzinfo) != "UTC":
        value = value.replace(tzinfo=None)
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float | np.floating):
        return stored(float(value)) if math.isfinite(value) else str(value)
    if isinstance(value, int | np.integer) and not isinstance(value, bool):
        return stored(int(value))
    return str(value)


def _column(values: "pd.Series[Any] | pd.Index[Any]", start: int, stop: int | None) -> Coded | Floats:
    part = values.array[start:stop]
    if part.dtype.kind in "fiu":
        return np.asarray(part.to_numpy(np.float64, na_value=np.nan))
    try:
        codes, distinct = part.factorize(use_na_sentinel=False)
    except TypeError:
        raise InputError(f"The DataFrame's column {values.name!r} holds lists or other containers.") from None
    return Coded([_text(value) for value in distinct], codes.astype(np.int32))


def _cells(column: Coded | Floats) -> list[str]:
    if isinstance(column, Coded):
        return [column.labels[code] for code in column.codes.tolist()]
    return [_text(value) for value in column.tolist()]


def _level_name(level: "pd.Index[Any]", levels: int) -> str:
    if level.name is not None:
        return _text(level.name)
    first = _text(level[0]) if len(level) else ""
    if readings(first):
        return "" if is_bare_number(first) else "date"
    return "series" if levels > 1 else ""


def read_frame(source: str, data: "pd.DataFrame | pd.Series[Any]", planner: Planner) -> Grid:
    frame = (
        data.to_frame("value" if data.name is None else data.name) if isinstance(data, pd.Series) else data
    )
    index = frame.index
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    if (
        index.names == [None]
        and index.dtype.kind in "iu"
        and not all(readings(str(i)) for i in index[:_HEAD])
    ):
        levels = []  # row numbers
    names = [_level_name(level, len(levels)) for level in levels]
    labels = [list(map(_text, frame.columns.get_level_values(n))) for n in range(frame.columns.nlevels)]
    header = [names + labels[0]]
    if len(labels) > 1:
        corners = [([_text(name)] + [""] * len(names))[: len(names)] for name in frame.columns.names]
        header = [*(corner + row for corner, row in zip(corners, labels, strict=True)), names]
    columns: list[Any] = [*levels, *(values for _, values in frame.items())]

    def spelled(stop: int | None) -> Grid:
        cells = [_cells(_column(values, 0, stop)) for values in columns]
        rows = header + [list(row) for row in zip(*cells, strict=True)]
        return Grid(source, rows, [0] * len(header) + list(range(1, len(rows) - len(header) + 1)), unit="row")

    head = min(_HEAD, _HEAD_CELLS // (len(columns) + 1) + 12)
    grid = spelled(head)
    if len(frame) <= head:
        return grid
    if (plan := planner(grid)) and readings(grid.rows[-1][plan.date]):
        block = Block(len(frame) - head, [_column(values, head, None) for values in columns])
        grid.blocks[len(grid.rows) - 1] = block
        return grid
    check_text_cells(source, frame.size)
    return spelled(None)
