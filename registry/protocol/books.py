"""Point in time: each call and outcome is fixed by the first vintage that yields it, and never changes."""

from collections.abc import Collection

import numpy as np

from registry.data.panel import Bools, Floats, Ints
from registry.protocol.frames import Frame
from registry.protocol.schedule import Schedule
from registry.rules.terms import Terms
from registry.scoring.callers import Caller
from registry.scoring.outcomes import Outcomes, measure


class Book:
    """A call for each window of a schedule, with the entries that it rests on (-1 for none)."""

    def __init__(self, windows: int, width: int) -> None:
        self.calls: Floats = np.full((windows, width), np.nan)
        self.made: Bools = np.zeros(windows, bool)
        self.needs: Ints = np.full(windows, -1)  # the last entry that must be attested for credit
        self.inputs: Ints = np.full(windows, -1)  # the last entry that gave it any input

    def see(self, frame: Frame, wanted: Bools) -> None:
        """Takes what a vintage adds. A book that is read from the log learns nothing from data."""

    def enter(self, windows: Ints, calls: Floats) -> Ints:
        """Returns the windows that got a call."""
        self.calls[windows, : calls.shape[1]] = calls
        self.made[windows] = ~np.isnan(calls).all(axis=1)
        return windows[self.made[windows]]

    def keep(self, wanted: Bools) -> None:
        self.calls[~wanted] = np.nan
        self.made &= wanted


def _due(periods: Ints, frame: Frame, wanted: Bools, done: Bools) -> Ints:
    """The open windows whose period this frame holds, and may have brought news of."""
    if not len(frame.panel.periods):
        return periods[:0]
    start = int(np.searchsorted(periods, frame.touched))
    stop = int(np.searchsorted(periods, frame.panel.periods[-1], side="right"))
    return start + np.flatnonzero(wanted[start:stop] & ~done[start:stop])


def _latest_between(arrivals: Ints, low: Ints | None, high: Ints) -> Ints:
    high = np.clip(high, 0, len(arrivals) - 1)
    if low is None:
        return np.maximum.accumulate(arrivals)[high]
    edges = np.column_stack([np.clip(low, 0, high), high + 1]).ravel()
    return np.maximum.reduceat(np.append(arrivals, -1), edges)[::2]


class RuleBook(Book):
    """Calls that follow from a rule."""

    def __init__(
        self, schedule: Schedule, width: int, caller: Caller, on_trust: Collection[str] = ()
    ) -> None:
        super().__init__(len(schedule), width)
        self.bases = schedule.bases(caller.lead)
        self._caller = caller
        self._on_trust = on_trust
        self._later = schedule.later

    def _compute(self, frame: Frame, windows: Ints, origins: Ints) -> Floats:
        return self._caller.calls(frame.panel, origins)

    def see(self, frame: Frame, wanted: Bools) -> None:
        windows = _due(self.bases, frame, wanted, self.made)
        if not len(windows):
            return
        origins = np.searchsorted(frame.panel.periods, self.bases[windows]) + self._caller.lead
        self.enter(windows, self._compute(frame, windows, origins))
        fresh = self.made[windows] & self._later[windows]
        if not fresh.any():
            return
        windows, origins = windows[fresh], origins[fresh]
        for column, reach in self._caller.reach.items():
            low = None if reach.farthest is None else origins - reach.farthest
            latest = _latest_between(frame.arrivals[column], low, origins - reach.nearest)
            self.inputs[windows] = np.maximum(self.inputs[windows], latest)
            if column not in self._on_trust:
                self.needs[windows] = np.maximum(self.needs[windows], latest)


class OutcomeBook:
    def __init__(self, schedule: Schedule, width: int, terms: Terms) -> None:
        count = len(schedule)
        self._schedule, self._terms = schedule, terms
        self._final = np.zeros(count, bool)
        self._all = Outcomes(
            value=np.full((count, width), np.nan),
            cash=np.full(count, np.nan),
            benchmark=np.full(count, np.nan),
            stopped=np.zeros((count, width), bool),
            resolved=np.zeros(count, bool),
        )

    def see(self, frame: Frame, wanted: Bools) -> None:
        schedule, book, periods = self._schedule, self._all, frame.panel.periods
        windows = _due(schedule.ends, frame, wanted, self._final)
        if not len(windows):
            return
        opens, ends = (np.searchsorted(periods, each[windows]) for each in (schedule.opens, schedule.ends))
        found = measure(self._terms, frame.panel, opens, ends)
        known = book.value[windows]
        book.value[windows] = value = np.where(np.isnan(known), found.value, known)
        book.cash[windows], book.benchmark[windows] = found.cash, found.benchmark
        book.stopped[windows] = found.stopped
        book.resolved[windows] |= found.resolved
        # A portfolio's window is settled as a whole. Other calls stand alone, so a late series still counts.
        whole = self._terms.kind in ("position", "ranking")
        self._final[windows] = found.resolved if whole else ~np.isnan(value).any(axis=1)

    @property
    def outcomes(self) -> Outcomes:
        """Those of the windows that the data has passed."""
        closed = self._schedule.closed
        return Outcomes(**{field: values[:closed] for field, values in vars(self._all).items()})
