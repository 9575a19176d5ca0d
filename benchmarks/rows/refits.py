"""An AR(1) that is fitted again at every origin, on series near a level of a million."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from statsmodels.regression.rolling import RollingOLS  # type: ignore

from benchmarks import inputs
from benchmarks.measure import Bench, best, call
from benchmarks.table import Agreement, Row
from registry.data.panel import UNNAMED, Floats, Panel
from registry.rules.methodology import parse_methodology
from registry.scoring.callers import rule_caller
from registry.scoring.search import search

LEVEL, WINDOW = 1e6, 60


def _statsmodels(values: Floats) -> Floats:
    """It is given the series less its level: with it, its forecasts are wrong by a hundred or more."""
    x = values[:, 0] - LEVEL
    fits = (
        RollingOLS(x[1:], np.column_stack([np.ones(len(x) - 1), x[:-1]]), WINDOW).fit(params_only=True).params
    )
    return np.asarray(LEVEL + (fits[:, 0] + fits[:, 1] * x[1:]))[:, None]


def _pandas(values: Floats) -> Floats:
    forecasts = []
    for column in values.T:
        x, y = pd.Series(column[:-1]), pd.Series(column[1:])
        earlier = x.rolling(WINDOW)
        forecasts.append(y.rolling(WINDOW).mean() + earlier.cov(y) / earlier.var() * (y - earlier.mean()))
    return np.column_stack(forecasts)


def _exact(values: Floats) -> Floats:
    """Each window by itself, in two passes, without the level (which subtracts exactly)."""
    windows = np.lib.stride_tricks.sliding_window_view(values - LEVEL, WINDOW + 1, axis=0)
    x, y = windows[..., :-1], windows[..., 1:]
    dx, dy = x - x.mean(axis=-1, keepdims=True), y - y.mean(axis=-1, keepdims=True)
    slopes = (dx * dy).sum(axis=-1) / (dx * dx).sum(axis=-1)
    return np.asarray(y.mean(axis=-1) + slopes * (y[..., -1] - x.mean(axis=-1)))


def _compare(
    bench: Bench, count: int, series: int, name: str, peer: Callable[[Floats], Floats], target: int
) -> Iterator[Row]:
    dates = inputs.weekdays(WINDOW + 1 + count)
    values = LEVEL + np.random.default_rng(3).normal(size=(len(dates), series)).cumsum(axis=0)
    model = inputs.method(
        "ar", "forecast", rule="ar(1)", cut=dates[WINDOW], refit={"every": 1, "window": WINDOW}
    )
    start = bench.scratch / f"refits-{series}"
    inputs.new_registry(start, inputs.table(dates, values)).freeze(model)
    whole = best(lambda: call(inputs.opened(bench.folder(start)).evaluate, "ar"))

    periods = np.array(dates, "datetime64[D]").astype(np.int64)
    panel = Panel(periods, tuple(inputs.tickers(series)) if series > 1 else UNNAMED, {"close": values})
    methodology, cut = parse_methodology(model), int(periods[WINDOW])
    caller = rule_caller(methodology, search(methodology, panel.through(cut), thorough=False).fit, cut)
    kernel = best(lambda: call(caller.calls, panel, np.arange(WINDOW, WINDOW + count)))
    theirs = best(lambda: call(peer, values[:-1]))

    def error(forecasts: Floats) -> float:
        return float(np.abs(forecasts - LEVEL - _exact(values[:-1])).max())

    logged = whole.answer.calls.query("segment == 'holdout'")["call"].to_numpy(float).reshape(count, series)
    work = f"`Registry.evaluate`, rolling AR(1), {series:,} series at {count:,} origins"
    for label, ours, forecasts in ((work, whole, logged), ("Its kernel", kernel, kernel.answer)):
        own, other = error(forecasts), error(theirs.answer[-count:])
        agreement = Agreement(own < 1e-9 and other < 1e-5, f"error {own:.0e}, the peer's {other:.0e}")
        yield Row(label, ours, name, theirs, agreement, target)


def rows(bench: Bench) -> Iterator[Row]:
    yield from _compare(bench, bench.size(5_000), 1, "statsmodels `RollingOLS`", _statsmodels, 10)
    yield from _compare(bench, 100, bench.size(1_000), "pandas rolling moments", _pandas, 5)
