"""A fraction of capital in each series. A window's gain is its return after costs, in excess of cash.

Turnover is measured from the weights as the last window's returns left them. The rule starts flat, a window
with no call keeps what it has, and nothing drifts over a window that has no outcome.
"""

import math
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np

from registry.data.panel import Bools, Floats, Ints
from registry.rules.terms import Terms
from registry.rules.values import TOLERANCE, Truth, Value, known
from registry.scoring.figures import figure
from registry.scoring.kinds.base import Headline, Kind, Sheet, Totaller
from registry.scoring.statistics import sharpe
from registry.scoring.statistics.means import newey_west

EQUAL_WEIGHTS = "equal weights"


class Book(NamedTuple):
    weights: Floats  # at each window's opening
    excess: Floats  # before costs
    turnover: Floats
    made: Bools
    begun: Bools  # there has been a call


class Position(Kind):
    headline = Headline("sharpe", "Sharpe ratio", percent=False, higher_is_better=True)
    criterion = "sharpe"
    whole = True
    keeps = True

    @classmethod
    def defaults(cls, terms: Terms, panel: bool) -> dict[str, str]:
        return {EQUAL_WEIGHTS if panel else "buy and hold": "1"}

    @property
    def compact(self) -> bool:
        return len(self.series) == 1

    @property
    def per_year(self) -> float:
        """Windows in a year."""
        return (self.terms.periods_per_year or 1) / self.terms.horizon

    @cached_property
    def _returns(self) -> tuple[Floats, Floats]:
        """Each series' return in excess of cash, and cash's. What has no outcome stands still."""
        cash = np.where(self.outcomes.resolved, self.outcomes.cash, 0)
        return np.nan_to_num(self.outcomes.value) - cash[:, None], cash

    def _after(self, weights: Floats, rows: slice) -> tuple[Floats, Floats]:
        """The excess return of these weights, and what they drift to. After ruin nothing is held."""
        returns, cash = (part[rows] for part in self._returns)
        excess = np.einsum("...ws,ws->...w", weights, returns)
        wealth = excess + (1 + cash)
        wealth[wealth <= 0] = np.inf
        drifted = weights * (returns + (1 + cash)[:, None])
        drifted /= wealth[..., None]
        return excess, drifted

    def _book(self, calls: Floats) -> Book:
        missing = np.isnan(calls)
        made = np.asarray(~missing.all(axis=-1))
        begun = np.logical_or.accumulate(made, axis=-1)
        weights = calls.copy()
        weights[missing] = 0
        kept = begun & ~made
        for row in np.flatnonzero(kept.any(axis=tuple(range(kept.ndim - 1)))).tolist():
            _, drifted = self._after(weights[..., row - 1 : row, :], slice(row - 1, row))
            np.copyto(weights[..., row, :], drifted[..., 0, :], where=kept[..., row, None])
        excess, drifted = self._after(weights, slice(None))
        trades = weights.copy()
        trades[..., 1:, :] -= drifted[..., :-1, :]
        turnover = np.einsum("...s->...", np.abs(trades, out=trades))
        turnover[turnover <= TOLERANCE] = 0
        return Book(weights, excess, turnover, made, begun)

    def _net(self, calls: Floats, cost: float) -> Floats:
        book = self._book(calls)
        net = book.excess - cost * book.turnover
        net[~(book.begun & self.outcomes.resolved)] = np.nan
        return net[..., None]

    def gains(self, calls: Floats) -> Floats:
        return self._net(calls, self.terms.cost)

    def baseline_gains(self, calls: Floats, baseline_calls: Floats, default: bool) -> Floats:
        return self._net(baseline_calls, 0 if default else self.terms.cost)

    def figures(self, n: Floats, total: Floats, squares: Floats) -> dict[str, Floats]:
        deviations = squares - total * total / n
        ratio = total / n / np.sqrt(deviations / (n - 1)) * math.sqrt(self.per_year)
        return {"sharpe": np.where((deviations > TOLERANCE * squares) & (n > 1), ratio, np.nan)}

    def totaller(self, common: Bools, counted: Bools) -> Totaller:
        """Where one series has one of two weights, a window's gain depends only on its call and the last.

        So a setting's sums are those of never switching, corrected at each switch.
        """
        general, rows = super().totaller(common, counted), np.flatnonzero(common)
        if not self.compact or not len(rows) or rows[-1] - rows[0] >= len(rows):
            return general
        called = slice(rows[0], rows[-1] + 1)

        @cache
        def tables(levels: tuple[float, float]) -> tuple[Floats, Floats]:
            odd = np.arange(len(common))[:, None] % 2 == 1
            patterns = np.stack([odd & False, odd | True, odd, ~odd])
            gains = self.counted_gains(Truth(patterns, common, levels), common, counted)[..., 0]
            switched = np.where(odd.T, gains[:1:-1], gains[2:])
            staying, switching = (np.stack([x, x * x])[..., called] for x in (gains[:2], switched))
            onward = staying[..., ::-1].cumsum(axis=-1)[..., ::-1]
            corrections = (onward - onward[:, ::-1]) + (switching - staying)
            return onward[:, 0, 0], corrections.reshape(2, -1)

        def totals(raw: Value) -> tuple[Floats, Floats]:
            if not isinstance(raw, Truth):
                return general(raw)
            unswitched, corrections = tables(raw.levels)
            state = raw.true[:, called, 0]
            switches = np.empty(state.shape, dtype=np.bool_)
            switches[:, 0] = state[:, 0]
            np.not_equal(state[:, 1:], state[:, :-1], out=switches[:, 1:])
            places = np.flatnonzero(switches)
            setting = places // len(rows)
            window = places - setting * len(rows)
            entry = window + len(rows) * state[setting, window]
            total, squares = (np.bincount(setting, part[entry], len(state)) for part in corrections)
            return unswitched[0] + total, unswitched[1] + squares

        return totals

    def held(self, calls: Floats) -> Bools:
        return np.not_equal(self._book(calls).weights, 0)

    def unresolved(self, calls: Floats) -> Bools:
        """A kept position that runs into a gap counts once, as a rule's last call before the gap would."""
        book, resolved = self._book(calls), self.outcomes.resolved
        cells: Bools = (book.weights != 0) & np.isnan(self.outcomes.value)
        cells[:, 0] |= book.begun & ~resolved & ~cells.any(axis=1)  # holding nothing is a call too
        cells[1:] &= (book.made[1:] | resolved[:-1] | resolved[1:])[:, None]
        return cells

    def baseline_size(self, sheet: Sheet, rows: Ints) -> float:
        both = known(sheet.paired(rows))
        own, baseline = sheet.gains[rows][both], sheet.baseline_gains[rows][both]
        return float(own.std() / baseline.std()) if sharpe.moments(own) and sharpe.moments(baseline) else 1.0

    def details(self, sheet: Sheet, rows: Ints) -> dict[str, Any]:
        book, scored = self._book(sheet.calls), rows[known(sheet.gains[rows, 0])]
        return {
            **self._record(sheet.gains[rows], rows),
            "turnover": figure(book.turnover[scored].sum()),
            "baseline": self._record(sheet.paired(rows), rows),
            "stopped": int(((book.weights != 0) & self.outcomes.stopped)[scored].sum()),
        }

    def _record(self, gains: Floats, rows: Ints) -> dict[str, float | None]:
        scored = known(gains[:, 0])
        excess = gains[scored, 0]
        net = excess + self.outcomes.cash[rows][scored]
        return {
            "sharpe": sharpe.sharpe(excess, self.per_year),
            "cagr": sharpe.cagr(net, self.per_year),
            "max_drawdown": sharpe.max_drawdown(net),
        }

    def tests(self, sheet: Sheet, rows: Ints) -> dict[str, Any]:
        sample, test = sharpe.moments(sheet.gains[rows, 0]), newey_west(sheet.advantages(rows))
        return {
            "psr": sharpe.probabilistic_sharpe(sample),
            "min_track_record": figure(sharpe.minimum_track_record(sample)),
            "p_baseline": test and test.p,
            "newey_west": test and test._asdict(),
        }

    def curves(self, sheet: Sheet, rows: Ints) -> tuple[str, Floats, Floats]:
        own, baseline = (
            np.nancumprod(np.maximum(1 + gains[:, 0] + self.outcomes.cash[rows], 0), dtype=np.float64)
            for gains in (sheet.gains[rows], sheet.paired(rows))
        )
        return "Growth of 1", own, baseline
