"""Methodologies that are unusual, but have one meaning."""

import numpy as np
import pandas as pd
import pytest

from registry import InputError
from support.owner import method


@pytest.fixture
def funds(offline):
    prices = 100 * np.cumprod(1 + np.random.default_rng(1).normal(0, 0.04, (60, 3)), axis=0)
    months = pd.date_range("2020-01-01", periods=60, freq="MS")
    offline.append("nakshatra", pd.DataFrame(prices, index=months, columns=["A", "B", "C"]), wide="level")
    return offline


@pytest.mark.parametrize("kind", ["direction", "position", "forecast", "probability"])
def test_an_outcome_that_names_one_series_is_scored_once(funds, kind):
    key = "target" if kind == "forecast" else "level"
    shared = {"kind": kind, "rule": 'ols(change(level["A"]))', "parameters": None, "level": None}
    funds.freeze(method("named", **shared | {key: 'level["B"]'}))
    funds.freeze(method("listed", universe=["B"], **shared | {key: "level"}))
    named, listed = funds.evaluate("named"), funds.evaluate("listed")
    assert named["segments"]["holdout"]["n"] == 36
    assert (named["segments"], named["next_call"]) == (listed["segments"], listed["next_call"])
    assert funds.published().verified()["ok"]


def test_an_outcome_that_names_one_series_takes_no_call_for_another(funds):
    funds.freeze(method(level='level["B"]', submitted=True, rule=None, parameters=None))
    with pytest.raises(InputError, match="'A' is outside"):
        funds.call("ashwin", {"A": "up", "B": "up"})


@pytest.mark.parametrize("keys", [{"kind": "ranking", "top": 1}, {"rule": "rank(level) <= threshold"}])
def test_an_outcome_that_names_one_series_leaves_nothing_to_rank(funds, keys):
    with pytest.raises(InputError, match=r"`level`.* to rank"):
        funds.fit(method(level='level["B"]', **keys))


@pytest.mark.parametrize("kind", ["direction", "position"])
@pytest.mark.parametrize("rule", ["change(level) > 0", "ar(1)", "1"])
@pytest.mark.parametrize("plan", [{}, {"refit": {"every": 6}, "validation": {"scheme": "kfold"}}])
def test_a_parameter_that_the_rule_never_reads_changes_only_the_trials(offline, kind, rule, plan):
    offline.with_history().freeze(method("spare", kind=kind, rule=rule, **plan))
    offline.freeze(method("plain", kind=kind, rule=rule, parameters=None, **plan))
    spare, plain = offline.evaluate("spare", grid=True), offline.evaluate("plain")
    assert (spare["parameters"], spare["trials"]) == ({"threshold": -6}, 13)
    assert spare["segments"] == plain["segments"]  # so equal settings deflate a Sharpe ratio no less
    assert "`parameters.threshold` is not used" in offline.warnings[0]


def test_a_fit_of_submitted_calls_logs_the_draft_and_reads_nothing(offline):
    report = offline.with_history().fit(method(submitted=True, rule=None, parameters=None))
    assert (report["state"], report["trials"], report["grid"]) == ("draft", 0, [])
    assert offline.log()[-1]["kind"] == "draft"


def test_a_named_call_on_a_single_series_is_told_to_drop_the_name(offline):
    offline.with_history().freeze(method(submitted=True, rule=None, parameters=None))
    with pytest.raises(InputError, match="Give the value alone"):
        offline.call("ashwin", {"level": "up"})
