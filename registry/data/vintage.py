"""A dataset as it stood after some entry: a cursor that moves forward through its history."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from registry.data.history import ABSENT, Cells, History
from registry.data.panel import Floats, Ints, Panel


class Vintage:
    """The arrays change in place as the cursor moves, so copy what must outlive a step."""

    def __init__(self, history: History, *, revisions: bool = True) -> None:
        """Without `revisions`, a cell keeps its first value, though rescalings still apply."""
        self.history = history
        self.batches = 0
        self._revisions = revisions
        shape = len(history.periods), len(history.series)
        self.values = {column: np.full(shape, np.nan) for column in history.columns}
        # For each column and row, the last entry that set or rescaled a value in it, or -1.
        self.arrivals = {column: np.full(shape[0], -1) for column in history.columns}

    def advance(self, batches: int | None = None) -> "Vintage":
        """Applies the batches before this one; by default, all."""
        stop = len(self.history.entries) if batches is None else batches
        for column, cells in self.history.columns.items():
            rescalings = [batch for batch in cells.factors if self.batches < batch < stop]
            for start, end in pairwise([self.batches, *rescalings, stop]):
                if start < end:
                    self._apply(cells, self.values[column], self.arrivals[column], start, end)
        self.batches = stop
        return self

    def _apply(self, cells: Cells, values: Floats, arrivals: Ints, start: int, end: int) -> None:
        entries = self.history.entries
        if (factors := cells.factors.get(start)) is not None:
            changed = np.flatnonzero(factors != 1)
            with np.errstate(over="ignore"):
                values[:, changed] *= factors[changed]
            arrivals[arrivals >= 0] = entries[start]
        part = slice(cells.starts[start], cells.starts[end])
        rows, series, new = cells.rows[part], cells.series[part], cells.values[part]
        sizes = np.diff(cells.starts[start : end + 1])
        arrivals[rows] = entries[start] if len(sizes) == 1 else np.repeat(entries[start:end], sizes)
        if not self._revisions:
            vacant = np.isnan(values[rows, series])
            backwards = np.flatnonzero(vacant)[::-1]  # numpy would walk reversed views in memory order
            rows, series, new = rows[backwards], series[backwards], new[backwards]
        values[rows, series] = new  # of repeated indices the last is assigned

    def filled(self) -> Ints:
        """The rows in which any column has a value."""
        return np.flatnonzero(
            np.max([*self.arrivals.values(), np.full(len(self.history.periods), -1)], 0) >= 0
        )

    def panel(self, rows: Ints | None = None) -> Panel:
        """These rows, by default the filled ones. Consecutive rows are a view, not a copy."""
        rows = self.filled() if rows is None else rows
        whole = Panel(self.history.periods, self.history.series, self.values)
        if len(rows) and rows[-1] - rows[0] + 1 == len(rows):
            return whole.rows(slice(rows[0], rows[-1] + 1))
        return whole.rows(rows)

    def epochs(self) -> Iterator[int]:
        """Moves to the end, stopping wherever the next batch would alter or fill the past.

        Between stops, batches only add later periods. Rules are causal, so one evaluation at a stop serves
        every vintage since the last. Yields the first period that is new or changed.
        """
        reaches = [cells.reach() for cells in self.history.columns.values()]
        first = np.min([low for low, _ in reaches], axis=0)
        last = np.maximum.accumulate(np.max([high for _, high in reaches], axis=0))
        before = np.concatenate([[-1], last[:-1]])
        stops = first <= before
        for cells in self.history.columns.values():
            stops[list(cells.factors)] = True
        later = np.flatnonzero(stops[self.batches + 1 :]) + self.batches + 1
        for start, end in pairwise([self.batches, *later.tolist(), len(stops)]):
            if start < end:
                self.advance(end)
                row = min(first[start], before[start] + 1)
                yield int(self.history.periods[row]) if row < len(self.history.periods) else ABSENT
