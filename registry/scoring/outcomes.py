"""What followed each call. Only the rows of the windows asked for are read."""

from dataclasses import dataclass

import numpy as np

from registry.data.panel import Bools, Floats, Ints, Panel
from registry.rules.evaluator import Evaluator
from registry.rules.grid import Grid
from registry.rules.lookback import first_row
from registry.rules.nodes import Node
from registry.rules.terms import Terms
from registry.rules.values import TOLERANCE, finite, known, subtract


@dataclass(frozen=True)
class Outcomes:
    """The first axis is the window; the second, where there is one, the series."""

    value: Floats  # a simple return, or the target at the window's end; NaN where there is none
    cash: Floats
    benchmark: Floats
    stopped: Bools  # it has no value at the window's end, and is scored at its last
    resolved: Bools  # some series has an outcome, and cash and the benchmark are known

    def rows(self, chosen: slice | Ints | Bools) -> "Outcomes":
        return Outcomes(**{name: values[chosen] for name, values in vars(self).items()})


@np.errstate(all="ignore")
def measure(terms: Terms, panel: Panel, opens: Ints, ends: Ints) -> Outcomes:
    """The outcomes of the windows that hold rows `opens[i]` + 1 to `ends[i]`.

    A return on levels is the change over the size of the opening level, so it has the sign of the change.
    From a level of zero there is a direction, but no return. Moves within the tolerance are exactly 0.
    """
    shape = (len(opens), len(panel.series))
    cash, benchmark, stopped = np.zeros(len(opens)), np.zeros(len(opens)), np.zeros(shape, dtype=np.bool_)
    if not len(opens):
        return Outcomes(np.empty(shape), cash, benchmark, stopped, np.zeros(0, dtype=np.bool_))
    holds = terms.kind in ("position", "ranking")
    first, last = int(opens.min()), int(ends.max())
    rows = np.broadcast_to(_read(terms.outcome, panel, first, last), (last - first + 1, shape[1]))
    opens, ends = opens - first, ends - first
    if terms.outcome_key == "target":
        value = rows[ends]
    elif terms.outcome_key == "level":
        value = _move(rows[opens], rows[ends], holds)
    else:
        value = _compounded(rows, opens, ends)
    if terms.cash is not None:
        cash = _compounded(_agreed(_read(terms.expressions["cash"], panel, first, last)), opens, ends)[:, 0]
    if terms.benchmark is not None:
        listed = terms.benchmark in panel.series
        benchmark = value[:, panel.series.index(terms.benchmark)].copy() if listed else benchmark * np.nan
    resolved = known(value).any(axis=1) & known(cash) & known(benchmark)
    if holds and panel.named:
        stopped = np.isnan(rows[ends]) & resolved[:, None]
        some = np.flatnonzero(stopped.any(axis=0))
        partial = _until_stopped(terms, rows[:, some], opens, ends)
        value[:, some] = np.where(stopped[:, some], partial, value[:, some])
    value[~resolved] = np.nan
    return Outcomes(value, cash, benchmark, stopped, resolved)


def _read(node: Node, panel: Panel, first: int, last: int) -> Floats:
    evaluator = Evaluator(panel, Grid(), first_row(node, Grid(), (), first), last + 1)
    values = evaluator.numbers(node, evaluator.scope((), np.arange(first, last + 1)))
    return np.broadcast_to(values, (last - first + 1, values.shape[1]))


def _agreed(values: Floats) -> Floats:
    """One value a row: a column such as a bill rate may be repeated for every series, but must not differ."""
    highest, lowest = (join.reduce(values, axis=1, keepdims=True) for join in (np.fmax, np.fmin))
    return np.where(subtract(highest, lowest) == 0, highest, np.nan)


def _move(opening: Floats, closing: Floats, holds: bool) -> Floats:
    change = subtract(closing, opening)
    move = change / np.abs(opening)
    return np.where(np.isfinite(move), move, np.where(change == 0, 0, np.nan) if holds else np.sign(change))


def _compounded(returns: Floats, opens: Ints, ends: Ints) -> Floats:
    total = np.zeros((len(opens), returns.shape[1]))
    for step in range(1, int((ends - opens).max()) + 1):
        rows = np.minimum(opens + step, ends)
        latest = np.where((opens + step <= ends)[:, None], returns[rows], 0)
        total += latest + total * latest
    return finite(np.where(np.abs(total) <= TOLERANCE, 0, total))


def _until_stopped(terms: Terms, rows: Floats, opens: Ints, ends: Ints) -> Floats:
    """The return to the last value in each window; 0 where there is none."""
    if terms.outcome_key == "returns":
        return _compounded(np.nan_to_num(rows), opens, ends)
    latest = np.maximum.accumulate(np.where(known(rows), np.arange(len(rows))[:, None], 0), axis=0)[ends]
    move = _move(rows[opens], np.take_along_axis(rows, latest, axis=0), holds=True)
    return np.where(latest > opens[:, None], move, 0)
