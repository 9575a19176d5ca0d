"""Axes hold their values, at any size, and numbers are never rounded into a stronger claim."""

import itertools
import math

import pytest

from registry.page.axes import Plot, linear, logarithmic
from registry.page.wording import chance, e_value

VALUES = [0, 1e-310, 1e-9, 0.0003, 0.5, 1, 1.00001, 1.02, 19.9, 1234.5, 1e12, 1e300]


@pytest.mark.parametrize("whole", [False, True])
def test_linear_axis_holds_its_values_between_distinct_labels(whole):
    for pair in itertools.combinations_with_replacement([*VALUES, *(-each for each in VALUES)], 2):
        axis = linear(pair, whole=whole)
        slack = 1e-8 * (axis.high - axis.low)
        assert axis.low - slack <= min(pair) <= max(pair) <= axis.high + slack
        assert 2 <= len({text for _, text in axis.marks}) == len(axis.marks) <= 9, pair


def test_labels_state_their_values():
    for pair in itertools.combinations([0, 0.0003, 1, 1.02, 1234.5, 1e7, 1.002e7, 1e12], 2):
        for value, text in linear(pair).marks:
            assert float(text.replace(",", "")) == pytest.approx(value, rel=1e-9)


def test_logarithmic_axis_places_values_by_their_logarithm():
    for high in (30, 1e4, 1e14, 1e300):
        axis = logarithmic([0.5, high])
        assert axis.share(20) == pytest.approx(math.log(40) / math.log(2 * high), abs=1e-4)
        assert 2 <= len(axis.marks) <= 8
    assert logarithmic([0, 30]).share(0) == 0


def test_missing_value_breaks_a_line():
    plot = Plot(linear([0, 4]), linear([0, 1]))
    line = plot.line("holdout", [(0, 0), (1, 1), (2, None), (3, 1), (4, 0)])
    assert line.path == "M0 1000L250 0M750 0L1000 1000"


def test_rounding_never_reaches_a_bar_or_a_certainty():
    assert [e_value(each) for each in (0.4083, 19.99, 20, 139.9)] == ["0.408", "19.9", "20", "139"]
    assert [chance(each) for each in (1e-9, 0.05, 0.99999)] == ["<0.001", "0.050", ">0.999"]
