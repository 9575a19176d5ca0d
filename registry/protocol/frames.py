"""What an experiment could see at each point in the log."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from registry.data.history import ABSENT, History
from registry.data.panel import Ints, Panel
from registry.data.vintage import Vintage
from registry.rules.terms import Terms


class Frame(NamedTuple):
    """A vintage on the experiment's periods. It is valid until the next frame is taken."""

    panel: Panel
    arrivals: Mapping[str, Ints]  # for each column and row, the last entry that set a value in it
    touched: int  # the first period that is new or changed since the frame before
    through: int  # the position of its last append

    def up_to(self, period: int) -> "Frame":
        return self._replace(panel=self.panel.through(period))


class Frames:
    def __init__(self, history: History, terms: Terms, first: int) -> None:
        self._vintage = Vintage(history)
        self._terms = terms
        self._first = int(np.searchsorted(history.periods, first))

    def _frame(self, touched: int) -> Frame:
        vintage = self._vintage
        if vintage.history.frequency == "daily":
            outcome = [vintage.arrivals[column] for column in self._terms.outcome_columns]
            rows = np.flatnonzero(np.min(outcome, axis=0) >= 0)
            rows = rows[rows >= self._first]
        else:
            rows = np.arange(self._first, vintage.filled().max(initial=-1) + 1)
        arrivals = {column: each[rows] for column, each in vintage.arrivals.items()}
        return Frame(
            vintage.panel(rows), arrivals, touched, int(vintage.history.entries[vintage.batches - 1])
        )

    def at(self, position: int) -> Frame:
        """The vintage after the entry at this position."""
        self._vintage.advance(self._vintage.history.batches_through(position))
        return self._frame(-ABSENT + 1)

    def later(self) -> Iterator[Frame]:
        """The vintages that follow, one for each run that alters nothing before it."""
        for touched in self._vintage.epochs():
            yield self._frame(touched)
