"""Point in time: what a later vintage may and may not change."""

import numpy as np
import pandas as pd
import pytest

from support.owner import LEVELS, method

DAYS = pd.bdate_range("2024-06-03", "2025-03-31")
PRICES = pd.DataFrame(
    {"level": np.round(100 * np.cumprod(1 + np.random.default_rng(1).uniform(-0.01, 0.01, len(DAYS))), 4)},
    DAYS,
)
PLAIN = {"cut": "none", "parameters": None}


def test_a_revision_changes_no_call_and_no_headline(owner):
    before = owner.evaluated().append_months().report("ashwin")
    owner.append("nakshatra", period="2025-04", values={"level": LEVELS[3] - 0.1}, revise=True)
    owner.append("nakshatra", period="2023-06", values={"level": 100}, revise=True, reason="corrected")
    after = owner.report("ashwin")
    assert (after["segments"], before["restated"]) == (before["segments"], None)
    assert after.calls.equals(before.calls)
    assert after["restated"]["prospective"]["hits"] == 2
    assert owner.published().verified()["ok"]


def test_a_split_leaves_no_false_jump(owner):
    owner.with_history().freeze(method(kind="position", rule="level > 0.5 * mean(level, 12)", **PLAIN))
    quarters = pd.DataFrame(
        {"level": np.array(LEVELS[1:5]) / 4}, pd.period_range("2025-01", periods=4, freq="M")
    )
    owner.append_months([1, 2, 3]).at("2025-05-02").append("nakshatra", quarters, rescale=True)
    report = owner.report("ashwin")
    assert report["segments"]["prospective"]["cagr"] == pytest.approx((LEVELS[4] / LEVELS[1]) ** 4 - 1)
    assert (report["restated"], report["next_call"]["value"]) == (None, 1)


def test_a_back_filled_day_moves_no_origin(owner):
    left_out = pd.to_datetime(["2024-12-11", "2025-01-15"])
    owner.append("nakshatra", PRICES[:"2024-12-31"].drop(left_out[:1]))
    owner.freeze(method(rule="change(level, 3)", horizon=5, **PLAIN))
    owner.at("2025-02-01").append("nakshatra", PRICES[:"2025-01-31"].drop(left_out))
    before = owner.report("ashwin").calls
    owner.at("2025-04-01").append("nakshatra", PRICES)
    after = owner.report("ashwin").calls
    assert after[["origin", "call"]][: len(before)].equals(before[["origin", "call"]])
    kept = DAYS.drop(left_out).strftime("%Y-%m-%d")
    assert set(after["origin"]) <= set(kept[3::5])
    assert len(after) > len(before) + 6
    assert owner.published().verified()["ok"]


def test_a_back_filled_return_is_restated_into_its_window(owner):
    returns = PRICES.pct_change().dropna()
    owner.append("nakshatra", returns[:"2024-12-31"])
    owner.freeze(method(kind="position", level=None, returns="level", rule="1", **PLAIN))
    owner.at("2025-04-01").append("nakshatra", returns.drop(pd.Timestamp("2025-02-12")))
    owner.append("nakshatra", returns)
    report = owner.report("ashwin")
    count = report["segments"]["prospective"]["n"]
    whole = PRICES["level"].iloc[-1] / PRICES["level"]["2025-01-02"]
    assert report["restated"]["prospective"]["cagr"] == pytest.approx(whole ** (252 / count) - 1)


def test_windows_across_the_cut_and_the_freeze_are_dropped_and_counted(owner):
    owner.with_history().freeze(
        method(rule="change(level)", cut="2021-12", horizon=3, every=1, parameters=None)
    )
    owner.evaluate("ashwin")
    report = owner.append_months().report("ashwin")
    assert report["dropped"] == 4
    assert [(each["first"], each["last"]) for each in report["segments"].values()][1:3] == [
        ("2022-01", "2024-12"),
        ("2025-01", "2025-03"),
    ]


def funds(rows, first="2024-01"):
    return pd.DataFrame(rows, pd.period_range(first, periods=len(next(iter(rows.values()))), freq="M"))


def ranking(owner):
    rising = {
        name: [100 + step * month + month % 2 for month in range(12)] for name, step in [("A", 2), ("B", 3)]
    }
    owner.append("funds", funds(rising), wide="close")
    owner.freeze(
        method(dataset="funds", kind="ranking", level="close", rule="pct_change(close)", top=[1], **PLAIN)
    )
    return owner


def test_a_series_added_after_it_won_earns_no_credit(owner):
    later = {"A": [125, 127, 129], "B": [137, 140, 143], "C": [10, 11, 12]}
    ranking(owner).at("2025-04-02").append("funds", funds(later, "2025-01"))
    report = owner.report("ashwin")
    assert report.calls.query("segment != 'in_sample'")[["first", "segment", "series"]].values.tolist()[
        :3
    ] == [
        ["2025-01", "interim", "B"],
        ["2025-02", "prospective", "B"],
        ["2025-03", "self_dated", "C"],
    ]


def test_a_held_series_that_stops_is_scored_at_its_last_value(owner):
    later = {"A": [125, 127], "B": [140, None]}
    ranking(owner).at("2025-03-02").append("funds", funds(later, "2025-01"), reason="B was delisted")
    forward = owner.report("ashwin")["segments"]["prospective"]
    assert (forward["n"], forward["stopped"], forward["top"]["1"]["mean_excess"]) == (1, 1, 0)


@pytest.mark.parametrize(
    "changes",
    [
        {"rule": "ema(level, 4) > lag(level, 2)", "every": 2, "horizon": 2},
        {"kind": "position", "rule": "zscore(level, 6)", "cost": 0.001, "delay": 1},
        {
            "kind": "forecast",
            "level": None,
            "target": "level",
            "rule": "ar(2)",
            "refit": {"every": 3, "window": 40},
        },
        {"kind": "probability", "rule": "ols(pct_change(level))", "horizon": 3, "every": 1},
    ],
)
def test_calls_logged_day_by_day_are_those_of_a_replay_through_any_revisions(offline, changes):
    draw = np.random.default_rng(2)
    offline.append("nakshatra", PRICES[:"2024-12-31"])
    offline.freeze(method(**PLAIN, **changes))
    offline.at("2025-04-01")
    waiting = list(PRICES["2025-01-01":"2025-02-14"].index)
    while waiting:  # mostly in order, sometimes a day late, sometimes with a revision
        day = waiting.pop(int(len(waiting) > 1 and draw.random() < 0.2))
        rows = PRICES.loc[[day]]
        if draw.random() < 0.2:
            rows = pd.concat([PRICES[:"2024-12-31"][-1:] * draw.uniform(0.99, 1.01), rows])
        offline.append("nakshatra", rows, revise=True, reason="constructed")
    replayed = offline.published().verified()["reports"][0]["segments"]
    logged = offline.published(withhold="rule").verified()["reports"][0]["segments"]
    assert replayed["self_dated"]["n"] > 8
    assert logged["self_dated"]["n"] == replayed["self_dated"]["n"]
    assert logged["self_dated"]["headline"] == pytest.approx(replayed["self_dated"]["headline"], rel=1e-9)


def test_a_monthly_report_repeats_no_refit_but_a_verifier_does(owner, monkeypatch):
    owner.with_history().freeze(method(refit={"every": 1, "window": 24}))
    owner.evaluate("ashwin")
    owner.append_months()
    with monkeypatch.context() as patched:
        patched.setattr("registry.scoring.callers.refitted", None)
        own = owner.published().report("ashwin")["segments"]
    assert own["prospective"]["n"] == 6
    assert owner.verified()["reports"][0]["segments"] == own
