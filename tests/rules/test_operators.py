"""Each operator against pandas or a hand calculation, and on any prefix or tail of the data."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from registry.rules.formula import Formula
from registry.rules.lookback import Reach, reach
from registry.rules.nodes import FITTED
from registry.rules.parser import FUNCTIONS
from registry.rules.values import numbers
from scoring.experiments import method, panel_of, walk

NAN = np.nan
UNFITTED = [
    *(
        f"{op}(x, 7)"
        for op in ("lag", "change", "pct_change", "mean", "sum", "std", "min", "max", "ema", "zscore")
    ),
    *(f"{op}(x - 99)" for op in ("abs", "log", "sqrt", "sign", "rank")),
    "exp(x / 100) ** 1.5 + x ** 0.5 - x ** 2",
    "clip(x, 95, lag(x))",
    "mean(x > mean(x, 5), 12) if not 90 < x <= 100 or x != x['s1'] else -std(change(x), 3)",
    "lag(1, 3) + mean(x['s0'], 30) * (2 * (x >= lag(x)) - 1)",
]


def values(rule, panel, rows=None, **parameters):
    found = method("forecast", rule, parameters=parameters)
    rows = np.arange(len(panel.periods)) if rows is None else np.array(rows)
    with np.errstate(all="ignore"):
        formula = Formula(found.node, found.grid, panel, 0, rows[0], rows[-1])
        result = numbers(formula.values(found.grid.whole, rows))
    return np.broadcast_to(result, (*found.grid.axes.values(), len(rows), len(panel.series)))


def of(rule, x, **columns):
    return values(rule, panel_of(x, **columns))[:, 0]


def gappy(series):
    x = walk(90, series, seed=1)
    x[np.random.default_rng(2).random(x.shape) < 0.02] = NAN
    return panel_of(x, [f"s{place}" for place in range(series)])


def test_the_causality_cases_cover_every_unfitted_function():
    assert {name for name in FUNCTIONS if not any(f"{name}(" in rule for rule in UNFITTED)} == FITTED


@pytest.mark.parametrize("rule", UNFITTED)
@pytest.mark.parametrize("series", [3, 140])
def test_a_value_is_the_same_on_any_prefix_and_whatever_follows(rule, series):
    panel = gappy(series)
    whole = values(rule, panel)
    assert not np.isnan(whole).all()
    for row in range(0, 90, 11):
        assert_array_equal(values(rule, panel.through(row), [row]), whole[[row]])
        changed = panel.columns["x"].copy()
        changed[row + 1 :] = 1e9
        assert_array_equal(values(rule, panel_of(changed, panel.series))[: row + 1], whole[: row + 1])
    assert_array_equal(values(rule, panel, [40, 41, 77]), whole[[40, 41, 77]])


@pytest.mark.parametrize("rule", [rule for rule in UNFITTED if "rank" not in rule])
def test_a_series_does_not_depend_on_how_many_others_there_are(rule):
    wide = gappy(140)
    narrow = panel_of(wide.columns["x"][:, :2], wide.series[:2])
    assert_array_equal(values(rule, narrow), values(rule, wide)[:, :2])


@pytest.mark.parametrize("op", ["mean", "sum", "std", "min", "max"])
@pytest.mark.parametrize("n", [2, 7, 30, 90, 91])
def test_windows_agree_with_pandas(op, n):
    panel = gappy(4)
    oracle = getattr(pd.DataFrame(panel.columns["x"]).rolling(n), op)()
    assert_allclose(
        values(f"{op}(x, {n})", panel), oracle, rtol=1e-7, atol=1e-9
    )  # pandas 2 keeps running sums


def test_ema_is_the_usual_recursion_and_restarts_after_a_gap():
    x = walk(60)[:, 0]
    x[25] = NAN
    parts = [pd.Series(part).ewm(span=5, adjust=False, min_periods=5).mean() for part in (x[:25], x[26:])]
    assert_allclose(of("ema(x, 5)", x), [*parts[0], NAN, *parts[1]], rtol=1e-12)


def test_windows_stay_accurate_at_a_high_level_and_after_huge_values():
    noise = np.round(np.random.default_rng(3).normal(size=400) * 1024) / 1024
    x = 1e6 + noise
    x[:20] = 1e18
    windows = np.lib.stride_tricks.sliding_window_view(noise, 25)[20:]
    assert_allclose(of("std(x, 25)", x)[44:], windows.std(axis=1, ddof=1), rtol=1e-13)
    assert_allclose(of("mean(x, 25)", x)[44:] - 1e6, windows.mean(axis=1), atol=2e-10)


@pytest.mark.parametrize(
    ("rule", "wanted"),
    [
        ("x > 1", [0, 1, NAN, 0]),
        ("x > 5 and x > 0", [0, 0, NAN, 0]),
        ("1 > 0 or x > 0", [1, 1, NAN, 1]),
        ("not x", [0, 0, NAN, 1]),
        ("1 / x", [1, 0.5, NAN, NAN]),
        ("x ** 0", [1, 1, NAN, 1]),
        ("log(x) if x > 0 else 7", [0, np.log(2), NAN, 7]),
        ("3 if x > 1 else -1", [-1, 3, NAN, -1]),
        ("not (3 if x > 1 else -1)", [0, 0, NAN, 0]),
        ("1 / (x > 1)", [NAN, 1, NAN, NAN]),
        ("(x > 0) + (x > 1)", [1, 2, NAN, 0]),
        ("exp(1000 * x)", [NAN, NAN, NAN, 1]),
        ("pct_change(x)", [NAN, 1, NAN, NAN]),
        ("lag(x, n=2)", [NAN, NAN, 1, 2]),
        ("zscore(x * 0 + 5, 2)", [NAN] * 4),
        ("x * (0.1 + 0.2) - 0.3 * x", [0, 0, NAN, 0]),
        ("x * (0.1 + 0.2) > 0.3 * x", [0, 0, NAN, 0]),
        ("x * (0.1 + 0.2) == 0.3 * x", [1, 1, NAN, 1]),
        ("x * (1 + 1e-9) > x", [1, 1, NAN, 0]),
    ],
)
def test_missing_values_spread_and_rounding_decides_nothing(rule, wanted):
    assert_allclose(of(rule, [1, 2, NAN, 0]), wanted, rtol=1e-15)


def test_rank_gives_equal_numbers_their_places_by_name():
    panel = panel_of([[0.1 + 0.2, 0.3, NAN, 5]], ["B", "A", "C", "D"])
    assert_array_equal(values("rank(x)", panel), [[3, 2, NAN, 1]])


def test_columns_may_be_named_like_python_keywords():
    assert_array_equal(of("return > yield", [1, 1], **{"return": [1, 3], "yield": [2, 2]}), [0, 1])


def test_a_box_of_settings_equals_each_setting_alone():
    rule, panel = "mean(zscore(x, a) > c, a + b) - lag(x, b) * c", gappy(2)
    together = values(rule, panel, a=[3, 5], b=[0, 1, 4], c=[-0.5, 0.5])
    for place in np.ndindex(2, 3, 2):
        alone = values(rule, panel, a=[3, 5][place[0]], b=[0, 1, 4][place[1]], c=[-0.5, 0.5][place[2]])
        assert_array_equal(together[place], alone)


def test_reach_follows_from_the_operators():
    found = method("forecast", "lag(mean(a, 5), 2) + change(lag(a, 4), 3) + ema(lag(b), 3) + ar(3)")
    assert reach(found.node, found.grid, (), 1) == {"a": Reach(3, 8), "b": Reach(2, None), "x": Reach(1, 3)}
