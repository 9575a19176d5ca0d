"""An experiment's periods and the windows laid over them.

The timeline only ever grows at its end. A back-filled day is left off it, so it never moves an origin.
"""

from copy import copy
from dataclasses import dataclass

import numpy as np

from registry.data.history import ABSENT, History
from registry.data.panel import Bools, Ints, has_weekends
from registry.data.periods import Calendar, parse_end
from registry.rules.terms import Terms

MAX_AHEAD = 5_000  # how many periods past the data a timeline is ever projected


@dataclass(frozen=True)
class Plan:
    """What a fit or freeze fixes in public. All but `at` and `lead` are periods."""

    terms: Terms
    calendar: Calendar
    at: int  # the position of the entry; the vintage before it is the historical one
    first: int
    cut: int
    last: int  # the last with an outcome, and so the end of the holdout
    anchor: int  # the first origin
    lead: int  # how many periods before its origin a call's last input lies

    def due(self, origin: int) -> int:
        """When a call must be attested by: its window's opening, or a submitted forecast's deadline."""
        return self.calendar.opens_after(origin) + (self.terms.deadline or 0)

    @property
    def until(self) -> int | None:
        return None if self.terms.until is None else parse_end(self.terms.until, self.calendar.frequency)


def _timeline(plan: Plan, history: History) -> tuple[Ints, int]:
    """The periods so far, and the last that has an outcome."""
    arrivals = history.row_arrivals(plan.terms.outcome_columns)
    kept = (arrivals != ABSENT) & (history.periods >= plan.first)
    days, arrivals = history.periods[kept], np.maximum(arrivals[kept], plan.at)
    latest = int(days[-1]) if len(days) else plan.first - 1
    if plan.calendar.frequency != "daily":
        return np.arange(plan.first, history.periods[-1] + 1), latest
    return days[arrivals <= np.minimum.accumulate(arrivals[::-1])[::-1]], latest


class Schedule:
    """Windows in order. Periods past the data are expected ones: weekdays, for most daily data."""

    def __init__(self, plan: Plan, history: History, through: int | None = None) -> None:
        """It reaches as far as calls can be computed, and to the first window that starts at `through`."""
        terms, calendar = plan.terms, plan.calendar
        known, self.latest = _timeline(plan, history)
        self.weekends = calendar.frequency == "daily" and has_weekends(known)
        ahead = [int(known[-1]) if len(known) else plan.first - 1]
        while through is not None and ahead[-1] < through and len(ahead) < MAX_AHEAD:
            ahead.append(calendar.following(ahead[-1], self.weekends))
        for _ in range(min(plan.lead + terms.horizon + (0 if through is None else terms.every), MAX_AHEAD)):
            ahead.append(calendar.following(ahead[-1], self.weekends))

        self.timeline = np.concatenate([known, ahead[1:]]).astype(np.int64)
        self.known = len(known)
        anchor = int(np.searchsorted(self.timeline, plan.anchor))
        self.origins = np.arange(anchor, len(self.timeline) - terms.horizon, terms.every)
        if plan.until is not None:
            self.origins = self.origins[
                self.timeline[self.origins + terms.horizon] <= max(plan.until, plan.last)
            ]
        self.opens = self.timeline[self.origins]
        self.starts = self.timeline[self.origins + 1]
        self.ends = self.timeline[self.origins + terms.horizon]

        self.in_sample: Bools = self.ends <= plan.cut
        self.later: Bools = self.opens >= plan.last
        self.holdout: Bools = (self.starts > plan.cut) & (self.ends <= plan.last)
        # The holdout with the windows that straddle its ends. A position is carried through those too.
        self.between: Bools = ~self.in_sample & ~self.later
        self.closed = int(np.count_nonzero(self.ends <= self.latest))  # windows that the data has passed

    def up_to_the_cut(self) -> "Schedule":
        """The same windows, with none but those in sample closed. It is what a fit scores."""
        shorter = copy(self)
        shorter.closed = min(self.closed, int(np.count_nonzero(self.in_sample)))
        return shorter

    def __len__(self) -> int:
        return len(self.origins)

    def bases(self, lead: int) -> Ints:
        """For each window, the last period that its call reads: -ABSENT before the data, ABSENT past it.

        Calls are logged under this period, since a daily origin is not known until its day has a value.
        """
        rows = self.origins - lead
        inside = self.timeline[np.clip(rows, 0, None)]
        return np.where(rows < 0, -ABSENT, np.where(rows < self.known, inside, ABSENT))

    def window_from(self, period: int) -> int:
        """The first window that starts at this period or later; `len(self)` if none does."""
        return int(np.searchsorted(self.starts, period))
