"""A panel as one tidy table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from registry.data.panel import Panel
from registry.data.periods import Frequency, format_period

if TYPE_CHECKING:
    import pandas as pd


def to_frame(panel: Panel, frequency: Frequency) -> "pd.DataFrame":
    """The columns `period`, `series` (where there are two or more) and then the panel's own.

    Rows are ordered by period and then by series name, and those with no value are left out. A column of the
    panel that is itself called `period` or `series` gains a trailing underscore.
    """
    import pandas as pd

    by_name = np.array(sorted(range(len(panel.series)), key=panel.series.__getitem__), np.int64)
    valued = np.zeros((len(panel.periods), len(panel.series)), np.bool_)
    for values in panel.columns.values():
        valued |= ~np.isnan(values)
    rows, ranks = np.nonzero(valued[:, by_name])
    places = by_name[ranks]

    labels = [format_period(period, frequency) for period in panel.periods.tolist()]
    table: dict[str, Any] = {"period": pd.Series(labels, dtype=str).array.take(rows)}
    if len(panel.series) > 1:
        table["series"] = pd.Series(panel.series, dtype=str).array.take(places)
    for name, values in panel.columns.items():
        while name in table:
            name += "_"
        table[name] = values[rows, places]
    return pd.DataFrame(table, copy=False)
