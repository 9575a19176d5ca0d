import numpy as np
import pytest

from registry.data.links import shares_a_column
from registry.data.panel import Panel


def panel(values, first=0, column="x"):
    values = np.array(values, float).reshape(len(values), -1)
    names = tuple(f"{column}{place}" for place in range(values.shape[1]))
    return Panel(np.arange(len(values)) + first, names, {column: values})


def linked(a, b):
    assert shares_a_column(a, b) == shares_a_column(b, a)
    return shares_a_column(a, b)


@pytest.mark.parametrize(("distinct", "wanted"), [(11, False), (12, True)])
def test_twelve_distinct_values_are_needed(distinct, wanted):
    values = np.arange(60) % distinct
    assert linked(panel(values), panel(values, column="y")) is wanted


def test_only_common_periods_count():
    values = np.arange(100.0) + 1
    assert linked(panel(values[:52]), panel(values[40:], 40))
    assert not linked(panel(values[:51]), panel(values[40:], 40))
    assert not linked(panel(values), panel(values, 1))
    assert not linked(panel(values), panel(values, 500))


def test_noise_does_not_hide_a_copy():
    values = np.arange(-20.0, 20)
    assert linked(panel(values), panel(values * (1 + 9e-7)))
    assert not linked(panel(values), panel(values * (1 + 2e-6)))


@pytest.mark.parametrize("row", [0, 150, 299])
def test_one_different_value_is_no_copy(row):
    other = np.arange(300.0)
    other[row] += 0.5
    assert not linked(panel(np.arange(300)), panel(other))


def test_a_copy_is_found_in_any_column_of_a_wide_ragged_panel():
    random = np.random.default_rng(0)
    a, b, c = random.integers(0, 40, (3, 300, 200)).astype(float)
    for values in (a, b, c):
        values[random.random(values.shape) < 0.3] = np.nan
    other = Panel(np.arange(300), panel(b).series, {"b": b, "c": c})
    assert not linked(panel(a), other)
    c[:, 77] = np.where(np.arange(300) // 40 == 3, a[:, 5], np.nan)
    assert linked(panel(a), other)


def test_agrees_with_comparing_every_pair():
    random, seen = np.random.default_rng(1), set()
    for _ in range(300):
        a, b = random.integers(0, 25, (40, 1)) + (random.random((2, 40, 4)) < 0.05).astype(float)
        a[random.random(a.shape) < 0.35] = b[random.random(b.shape) < 0.35] = np.nan
        pairs = ((x[~np.isnan(x + y)], y[~np.isnan(x + y)]) for x in a.T for y in b.T)
        wanted = any((x == y).all() and len(set(x)) >= 12 for x, y in pairs)
        assert linked(panel(a), panel(b)) == wanted
        seen.add(wanted)
    assert seen == {True, False}


def test_a_column_of_mostly_zeros_is_linked_by_its_other_values():
    dividends = np.zeros(400)
    dividends[10:380:30] = np.arange(1, 14) / 100
    other = dividends.copy()
    assert linked(panel(dividends), panel(other))
    other[-1] = 0.5
    assert not linked(panel(dividends), panel(other))
