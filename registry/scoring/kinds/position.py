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
from registry.rules.values import TOLERANCE, Truth, Value, known, numbers
from registry.scoring.figures import across, figure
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
    def _returns(self) -> tuple[Floats, Floats, Floats]:
        """Each series' return in excess of cash, its growth, and cash's. What has no outcome stands still."""
        cash = np.where(self.outcomes.resolved, self.outcomes.cash, 0)
        excess = np.nan_to_num(self.outcomes.value) - cash[:, None]
        return excess, excess + (1 + cash)[:, None], 1 + cash

    def _after(self, weights: Floats, rows: slice) -> tuple[Floats, Floats]:
        """The excess return of these weights, and what they drift to. After ruin nothing is held."""
        returns, growth, cash = (part[rows] for part in self._returns)
        drifted = weights * growth
        excess = across(weights * returns)
        wealth = excess + cash
        wealth[wealth <= 0] = np.inf
        drifted /= wealth[..., None]
        return excess, drifted

    def _trade(self, weights: Floats, kept: Bools) -> tuple[Floats, Floats]:
        """The excess return and the turnover. The weights of the `kept` windows are filled in."""
        for row in np.flatnonzero(kept.any(axis=tuple(range(kept.ndim - 1)))).tolist():
            _, drifted = self._after(weights[..., row - 1 : row, :], slice(row - 1, row))
            np.copyto(weights[..., row, :], drifted[..., 0, :], where=kept[..., row, None])
        excess, drifted = self._after(weights, slice(None))
        trades = np.empty(weights.shape)
        trades[..., :1, :] = weights[..., :1, :]
        np.subtract(weights[..., 1:, :], drifted[..., :-1, :], out=trades[..., 1:, :])
        turnover = across(np.abs(trades, out=trades))
        turnover *= turnover > TOLERANCE
        return excess, turnover

    def _book(self, calls: Floats) -> Book:
        missing = np.isnan(calls)
        made = np.asarray(~missing.all(axis=-1))
        begun = np.logical_or.accumulate(made, axis=-1)
        weights = np.where(missing, 0.0, calls)
        return Book(weights, *self._trade(weights, begun & ~made), made, begun)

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

    def counted_gains(self, raw: Value, common: Bools, counted: Bools) -> Floats:
        """All settings call in the same windows, so which of those keep a position is found once."""
        made, calls = common[:, 0], numbers(raw)
        weights = calls.copy() if self.compact else np.where(np.isnan(calls), 0.0, calls)
        weights[..., np.flatnonzero(~made), :] = 0
        gains, turnover = self._trade(weights, np.logical_or.accumulate(made) & ~made)
        turnover *= self.terms.cost
        gains -= turnover
        gains[..., np.flatnonzero(~counted)] = 0
        return gains[..., None]

    def totaller(self, common: Bools, counted: Bools) -> Totaller:
        """Where one series has one of two weights, the gains up to the next call depend on two calls alone.

        So a setting's sums are those of never switching, corrected at each switch.
        """
        general, rows = super().totaller(common, counted), np.flatnonzero(common)
        if not self.compact or not len(rows):
            return general
        called = slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] < len(rows) else None

        @cache
        def tables(levels: tuple[float, float]) -> tuple[Floats, Floats]:
            odd = common.cumsum(axis=0) % 2 == 1
            patterns = np.stack([odd & False, odd | True, odd, ~odd])
            gains = self.counted_gains(Truth(patterns, common, levels), common, counted)[..., 0]
            sums = np.add.reduceat(np.stack([gains, gains * gains]), rows, axis=-1)
            staying, switching = sums[:, :2], np.where(odd[rows].T, sums[:, :1:-1], sums[:, 2:])
            onward = staying[..., ::-1].cumsum(axis=-1)[..., ::-1]
            corrections = (onward - onward[:, ::-1]) + (switching - staying)
            return onward[:, 0, 0], corrections.reshape(2, -1)

        def totals(raw: Value) -> tuple[Floats, Floats]:
            if not isinstance(raw, Truth):
                return general(raw)
            unswitched, corrections = tables(raw.levels)
            state = raw.true[:, called, 0] if called else raw.true[..., 0].take(rows, axis=1)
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

    def chosen(self, calls: Floats) -> Bools:
        return known(calls) & np.not_equal(calls, 0)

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
        # The headline is a Sharpe ratio, so its test must not favour whichever side holds more.
        lead = sheet.gains[rows, 0] - self.baseline_size(sheet, rows) * sheet.baseline_gains[rows, 0]
        scaled = newey_west(
            np.where(np.abs(lead) < TOLERANCE * np.abs(sheet.gains[rows, 0]), 0, lead)[known(lead)]
        )
        return {
            "psr": sharpe.probabilistic_sharpe(sample),
            "min_track_record": figure(sharpe.minimum_track_record(sample)),
            "p_baseline": scaled and scaled.p,
            "newey_west": test and test._asdict(),
        }

    def curves(self, sheet: Sheet, rows: Ints) -> tuple[str, Floats, Floats]:
        own, baseline = (
            np.nancumprod(np.maximum(1 + gains[:, 0] + self.outcomes.cash[rows], 0), dtype=np.float64)
            for gains in (sheet.gains[rows], sheet.paired(rows))
        )
        return "Growth of 1", own, baseline
