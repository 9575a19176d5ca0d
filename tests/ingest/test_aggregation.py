import numpy as np
import pandas as pd
import pytest

from registry.data.periods import format_period


def days(first, last, step="B"):
    index = pd.date_range(first, last, freq=step)
    return pd.Series(np.arange(1.0, len(index) + 1), index, name="x")


def partial(reading):
    return [format_period(period, reading.frequency) for period in reading.partial]


@pytest.mark.parametrize("how", ["last", "mean", "sum"])
@pytest.mark.parametrize(("frequency", "rule"), [("monthly", "M"), ("quarterly", "Q"), ("weekly", "W")])
def test_whole_periods_agree_with_pandas(files, how, frequency, rule):
    series = days("2024-01-01", "2028-03-31")
    reading = files.read(series.to_csv(), frequency=frequency, aggregate=how)
    assert (
        list(files.column(reading).values()) == series.groupby(series.index.to_period(rule)).agg(how).tolist()
    )
    assert not reading.partial


@pytest.mark.parametrize(("how", "left_out"), [("last", ["2024-03"]), ("sum", ["2024-01", "2024-03"])])
def test_a_period_covered_in_part_is_left_out(files, how, left_out):
    reading = files.read(days("2024-01-10", "2024-03-28"), frequency="monthly", aggregate=how)
    assert partial(reading) == left_out
    assert sorted([*files.column(reading), *left_out]) == ["2024-01", "2024-02", "2024-03"]


def test_a_month_that_ends_on_a_weekend_needs_it_only_where_weekends_have_rows(files):
    options = {"frequency": "monthly", "aggregate": "last"}
    assert not files.read(days("2024-08-01", "2024-08-30"), **options).partial
    always = files.read(days("2024-08-01", "2024-08-30", "D"), **options)
    assert partial(always) == ["2024-08"]
    assert partial(files.read(days("2024-08-29", "2024-08-30"), after=always)) == ["2024-08"]


def test_one_later_row_is_no_monthly_mean(files):
    first = files.read(days("2024-01-02", "2024-01-31"), frequency="monthly", aggregate="mean")
    assert list(files.column(first)) == ["2024-01"]
    assert partial(files.read("date,x\n2024-02-29,5\n", after=first)) == ["2024-02"]
    assert files.values("date,x\n2024-02,5\n", after=first) == {"2024-02": 5}


def test_files_are_joined_before_they_are_aggregated_and_a_hole_between_them_shows(files):
    options = {"frequency": "monthly", "aggregate": "sum"}
    series = days("2024-01-01", "2024-03-29")
    assert files.values(series[:30], series[25:], **options) == files.values(series, **options)
    assert partial(files.read(series[:25], series[50:], **options)) == ["2024-02", "2024-03"]


def test_a_quarter_needs_each_of_its_months(files):
    text = "date,x\n" + "".join(f"2024-{month:02},1\n" for month in (1, 2, 3, 4, 6, 7, 8, 9, 10))
    reading = files.read(text, frequency="quarterly", aggregate="sum")
    assert files.column(reading) == {"2024-Q1": 3, "2024-Q3": 3}
    assert partial(reading) == ["2024-Q2", "2024-Q4"]
    assert "monthly rows" in files.refusal("date,x\n2024-12-30,1\n2024-12-31,1\n", after=reading)


def test_a_series_that_stops_keeps_its_final_value_but_one_that_lags_waits(files):
    whole = days("2024-01-01", "2024-02-29")
    frame = pd.DataFrame({"A": whole, "stops": whole[:10], "lags": whole[:30]})
    found = files.values(frame, wide="x", frequency="monthly", aggregate="last")
    assert found == {
        ("A", "2024-01"): 23,
        ("A", "2024-02"): 44,
        ("stops", "2024-01"): 10,
        ("lags", "2024-01"): 23,
    }


def test_hours_become_days_in_order_of_time(files):
    hours = days("2024-01-01", "2024-01-03 11:00", "h")
    reading = files.read(hours[::-1], frequency="daily", aggregate="last")
    assert files.column(reading) == {"2024-01-01": 24, "2024-01-02": 48}
    assert partial(reading) == ["2024-01-03"]


def test_aggregation_needs_a_coarser_frequency(files):
    assert "--frequency" in files.refusal(days("2024-01-01", "2024-02-29"), aggregate="last")
    assert "monthly" in files.refusal(
        days("2024-01-01", "2024-06-30", "ME"), frequency="weekly", aggregate="last"
    )
