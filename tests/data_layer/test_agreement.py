import numpy as np
import pytest

from registry.data.agreement import MAX_EXAMPLES, Cell, check_against
from registry.data.panel import Observations, Panel

NAN = np.nan
PRICES = (100 * np.exp(np.random.default_rng(0).normal(0, 0.03, 30).cumsum())).round(2)


def record(values, names=("",)):
    values = np.array(values, float).reshape(-1, len(names))
    return Panel(np.arange(len(values)), tuple(names), {"x": values}).rows(~np.isnan(values).all(axis=1))


def reader(values, first=0, names=("",), column="x"):
    values = np.array(values, float).reshape(-1, len(names))
    periods, series = np.indices(values.shape, np.int32)
    return Observations(periods.ravel() + first, series.ravel(), tuple(names), {column: values.ravel()})


def check(ours, theirs):
    return check_against(ours, ours, theirs)


def counts(found):
    kinds = {name: getattr(found, name).count for name in ("different", "left_out", "not_theirs", "revised")}
    return {
        name: n
        for name, n in (kinds | {"compared": found.compared, "uncovered": found.uncovered}).items()
        if n
    }


def test_the_same_values_agree_within_noise():
    assert counts(check(record(PRICES), reader(PRICES * (1 + 5e-7)))) == {"compared": 30}


def test_a_price_that_is_one_cent_out_is_named():
    false = PRICES.copy()
    false[7] += 0.01
    assert check(record(false), reader(PRICES)).different.examples == [Cell(7, "", "x", false[7], PRICES[7])]


def test_a_period_left_out_of_the_record_is_found():
    found = check(record([1, NAN, 3]), reader([0, 1, 2, 3, 4], -1))
    assert counts(found) == {"compared": 2, "left_out": 1}
    assert found.left_out.examples == [Cell(1, "", "x", None, 2)]


def test_an_invented_period_differs_from_one_that_the_reader_does_not_reach():
    found = check(record([1, 2, 3, 4, 5]), reader([NAN, 2, NAN, 4]))
    assert counts(found) == {"compared": 2, "not_theirs": 1, "uncovered": 2}
    assert found.not_theirs.examples == [Cell(2, "", "x", 3, None)]


def test_series_are_matched_by_name_and_others_are_uncovered():
    found = check(record([[1, 2], [3, NAN], [5, NAN]], "AB"), reader([[9, 2], [9, 4], [9, NAN]], names="CB"))
    assert counts(found) == {"compared": 1, "left_out": 1, "uncovered": 3}


@pytest.mark.parametrize("theirs", [reader([]), reader([1, 2], column="y"), reader([1, 2], 50)])
def test_an_unrelated_file_compares_nothing(theirs):
    assert counts(check(record([1, 2]), theirs)) == {"uncovered": 2}


def test_a_download_after_a_split_agrees():
    found = check(record(PRICES), reader((PRICES / 3).round(2)))
    assert counts(found) == {"compared": 30} and found.factors["x"][""] == pytest.approx(1 / 3, rel=1e-4)


def test_a_split_hides_no_false_price():
    false = PRICES.copy()
    false[7] += 1
    assert check(record(false), reader((PRICES / 3).round(2))).different.count


def test_a_rescaled_record_agrees_with_the_vendors_rounded_prices():
    assert counts(check(record(PRICES / 3), reader((PRICES / 3).round(2)))) == {"compared": 30}


def test_coarse_rounding_excuses_nothing():
    assert check(record([3.84, 3.7, 3.9]), reader([3.8, 3.7, 3.9])).different.count == 1


def test_doubled_returns_are_no_split():
    returns = np.diff(PRICES) / PRICES[:-1]
    found = check(record(2 * returns), reader(returns))
    assert found.different.count == 29 and len(found.different.examples) == MAX_EXAMPLES


@pytest.mark.parametrize(("theirs", "different"), [(3.8, 0), (3.7, 0), (3.6, 1)])
def test_a_revised_value_is_listed_and_either_release_agrees(theirs, different):
    found = check_against(record([4, 3.8]), record([4, 3.7]), reader([4, theirs]))
    assert found.different.count == different
    assert found.revised.examples == [Cell(1, "", "x", 3.8, theirs)]
