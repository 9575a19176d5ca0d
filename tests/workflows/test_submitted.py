import math

import pandas as pd
import pytest

from registry import InputError, RefusedError
from support.owner import LEVELS, method

GUT = {"name": "gut", "rule": None, "parameters": None, "cut": "none", "submitted": True}


def e_value(scores):
    return pytest.approx(sum(math.prod(1 + bet / 10 * x for x in scores) for bet in range(1, 10)) / 9)


def forecaster(owner, **changes):
    owner.with_history().freeze(method(**GUT, **changes))
    return owner


def unstamped(owner, *call, **options):
    owner.authority.down = True
    owner.call(*call, **options)
    owner.authority.down = False


def test_one_call_a_window_and_a_window_without_is_missed(owner):
    assert forecaster(owner).at("2025-01-20").status()["experiments"][0]["call_due"]["period"] == "2025-02"
    assert owner.call("gut", "down")["first"] == "2025-02"
    assert owner.status()["experiments"][0]["call_due"] is None
    with pytest.raises(RefusedError, match="already has a call for 2025-02"):
        owner.call("gut", "up")
    segments = owner.append_months([1, 2, 3]).report("gut")["segments"]
    assert (
        segments["prospective"]["hits"],
        segments["prospective"]["missed"],
        segments["in_sample"]["n"],
    ) == (1, 1, 0)


def test_leaving_a_stamp_out_never_pays(owner):
    forecaster(owner).at("2025-01-20").call("gut", "down")  # February wins
    unstamped(owner.append_months([1]).at("2025-02-20"), "gut", "down")  # March loses, and counts
    unstamped(owner.append_months([2, 3]).at("2025-04-20"), "gut", "down")  # May wins, and does not
    segments = owner.append_months([4, 5]).report("gut")["segments"]
    assert (segments["prospective"]["n"], segments["self_dated"]["n"]) == (1, 2)
    assert segments["prospective"]["e_value"] == e_value([1, -1])


def test_a_late_call_cannot_replace_a_position_that_is_losing(tmp_path, authority):
    from support.owner import Owner

    values = []
    for name in ("holds", "flees"):
        owner = forecaster(Owner(tmp_path / name, authority), kind="position")
        owner.at("2025-01-20").call("gut", 2)
        if name == "flees":
            assert not owner.at("2025-03-28").call("gut", 2, period="2025-03")["in_time"]
            owner.at("2025-05-28").call(
                "gut", 0, period="2025-05"
            )  # May fell, and was held at twice the capital
        owner.at("2025-06-02").append(
            "nakshatra", pd.DataFrame({"level": LEVELS[1:6]}, pd.period_range("2025-01", periods=5, freq="M"))
        )
        values.append(owner.report("gut")["segments"]["prospective"]["e_value"])
    assert values[1] <= values[0]


def test_a_deadline_lets_a_nowcast_count_until_the_answer_is_logged(owner):
    forecaster(owner, kind="forecast", level=None, target="level", deadline="40d")
    assert owner.at("2025-02-01T08:00").call("gut", 110)["first"] == "2025-01"
    owner.append_months([1, 2])
    owner.call("gut", LEVELS[2], period="2025-02")  # inside the deadline, but after the answer
    segments = owner.report("gut")["segments"]
    assert (segments["prospective"]["n"], segments["self_dated"]["n"]) == (1, 1)
    assert segments["prospective"]["rmse"] == pytest.approx(abs(110 - LEVELS[1]))


@pytest.mark.parametrize(
    ("kind", "value", "options", "cause"),
    [
        ("probability", 1.5, {}, "0 and 1|\\[0, 1\\]"),
        ("probability", "up", {}, "is a number"),
        ("direction", "sideways", {}, "not a finite number"),
        ("direction", "up", {"period": "2024-12"}, "already history"),
        ("direction", {"A": 1}, {}, "no series"),
    ],
)
def test_a_bad_call_is_not_logged(offline, kind, value, options, cause):
    size = forecaster(offline, kind=kind).status()["size"]
    with pytest.raises(InputError, match=cause):
        offline.call("gut", value, **options)
    assert offline.status()["size"] == size


def days(first, last, skip=()):
    index = pd.bdate_range(first, last).drop(pd.to_datetime(skip))
    return pd.DataFrame({"level": 100.0 + index.day_of_year % 7}, index)


def test_daily_calls_need_a_closing_time(offline):
    offline.append("nakshatra", days("2024-12-02", "2024-12-31"))
    with pytest.raises(InputError, match="closing time"):
        offline.freeze(method(**GUT))


def test_over_a_holiday_the_first_call_stands(owner):
    owner.at("2025-01-17T12:00").append(
        "nakshatra", days("2024-12-02", "2025-01-16"), close="16:00 America/New_York"
    )
    owner.freeze(method(**GUT))
    assert owner.call("gut", "up")["first"] == "2025-01-20"  # a Monday on which the market was shut
    assert owner.at("2025-01-20T12:00").call("gut", "down")["first"] == "2025-01-21"
    owner.at("2025-01-22").append("nakshatra", days("2025-01-17", "2025-01-21", ["2025-01-20"]))
    calls = owner.report("gut").calls.dropna(subset="call")
    assert calls[["origin", "first", "segment", "call"]].values.tolist() == [
        ["2025-01-17", "2025-01-21", "prospective", 1]
    ]


def test_a_ranking_is_submitted_as_scores_by_series(owner):
    wide = pd.DataFrame(
        {"A": [10, 11, 12, 13, 14], "B": [10, 12, 11, 12, 15], "C": [9, 8, 9, 8, 8]},
        pd.period_range("2024-10", periods=5, freq="M"),
    )
    owner.append("funds", wide[:3], wide="close")
    owner.freeze(method(**GUT, dataset="funds", kind="ranking", level="close", top=[1]))
    assert owner.call("gut", pd.Series({"A": 0.1, "B": 0.7, "C": 0.2}))["value"] == {"B": 1}
    owner.at("2025-03-02").append("funds", wide)
    forward = owner.published().verified()["reports"][0]["segments"]["prospective"]
    assert forward["top"]["1"]["mean_excess"] == pytest.approx(15 / 12 - 1)
