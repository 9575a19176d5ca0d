"""One period's values, typed at the terminal, as a reading."""

from collections.abc import Mapping, Sequence

import numpy as np

from registry.data.panel import UNNAMED, Observations
from registry.data.periods import Frequency, parse_period, parse_written
from registry.errors import InputError
from registry.ingest.options import ReadOptions, check_column_name, parse_typed_number, shown
from registry.protocol.catalogue import Dataset
from registry.protocol.observations import series_of
from registry.rules.fields import suggestion


def _known(name: str, known: Sequence[str], what: str) -> str:
    """A slip of the finger must not make a column or a series for ever."""
    if name not in known:
        advice = suggestion(name, known)
        raise InputError(
            f"The dataset has no {what} {shown(name)}.", f"{advice} A new {what} comes from a file."
        )
    return name


def _place(key: str, columns: Sequence[str], series: Sequence[str], only: str | None) -> tuple[str, str]:
    """The column and the series that a `--value` names: `COLUMN`, `SERIES` or `COLUMN:SERIES`."""
    if not columns:
        check_column_name(key)
        return key, only or ""
    if only is not None:
        return _known(key, columns, "column"), only
    if len(series) == 1 and (key in columns or tuple(series) == UNNAMED):
        return _known(key, columns, "column"), series[0]
    column, colon, name = key.partition(":")
    if colon and column in columns:
        return column, _known(name, series, "series")
    if len(columns) > 1 or key in columns:
        example = f"{key if key in columns else columns[0]}:{series[0]}=1.5"
        raise InputError(
            f"{shown(key)} does not name both a column and a series.", f"Write it like --value {example}."
        )
    return columns[0], _known(key, series, "series")


def read_typed(
    dataset: Dataset | None, period: str, values: Mapping[str, float | str], options: ReadOptions
) -> tuple[Observations, Frequency]:
    if options != ReadOptions(frequency=options.frequency, name=options.name):
        raise InputError("Options for reading a file do not apply to typed values.", "Leave them out.")
    if not values:
        raise InputError("--period needs a value.", "Add --value NAME=NUMBER.")
    frequency = dataset.calendar.frequency if dataset else options.frequency or parse_written(period)[1]
    if options.frequency not in (None, frequency):
        raise InputError(f"The dataset is {frequency}, and that cannot change.", "Leave out --frequency.")
    columns, series = (dataset.extent["columns"], series_of(dataset)) if dataset else ([], [])
    cells = {
        _place(key, columns, series, options.name): parse_typed_number(str(value))
        for key, value in values.items()
    }
    if len(cells) < len(values):
        raise InputError("Two values are given for one column and series.", "Give each once.")
    names = tuple(dict.fromkeys(name for _, name in cells))
    table = {
        column: np.array([cells.get((column, name), np.nan) for name in names])
        for column in dict.fromkeys(column for column, _ in cells)
    }
    periods = np.full(len(names), parse_period(period, frequency), np.int32)
    return Observations(periods, np.arange(len(names), dtype=np.int32), names, table), frequency
