"""The calls that are listed for a portfolio of several series."""

import pandas as pd

from support.owner import Owner, method


def test_a_portfolio_lists_the_series_held_in_closed_and_open_windows(tmp_path):
    months = pd.date_range("2024-01-01", periods=12, freq="MS")
    prices = pd.DataFrame({"UP": range(101, 113), "DOWN": range(99, 87, -1)}, index=months)
    owner = Owner(tmp_path / "owner")
    owner.append("nakshatra", prices, wide="level")
    report = owner.freeze(method(kind="position", rule="change(level) > 0", cut="none", parameters=None))
    assert list(report.calls["series"]) == ["UP"] * 11
    assert list(report.calls["outcome"].isna()) == [False] * 10 + [True]
    assert owner.published().verified()["ok"]
