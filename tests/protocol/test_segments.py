"""Which calls earn prospective credit, and what the verdict makes of those that do not."""

import math

import pandas as pd
import pytest

from registry import InputError
from support import DATA
from support.owner import ASHWIN, LEVELS, MOVES, method, moment

PLAIN = {"cut": "none", "parameters": None}


def e_value(scores):
    return pytest.approx(sum(math.prod(1 + bet / 10 * x for x in scores) for bet in range(1, 10)) / 9)


def counts(report):
    return {name: report["segments"][name]["n"] for name in ("interim", "self_dated", "prospective")}


def months(values, first="2025-01", **columns):
    return pd.DataFrame({"level": values, **columns}, pd.period_range(first, periods=len(values), freq="M"))


def test_without_a_stamp_calls_are_self_dated(offline):
    report = offline.evaluated().append_months().report("ashwin")
    assert counts(report) == {"interim": 1, "self_dated": 6, "prospective": 0}
    assert report["segments"]["self_dated"]["e_value"] == e_value([1, -1, -1])
    assert "verdict" not in report["segments"]["self_dated"]


def test_a_set_back_clock_earns_nothing(owner):
    owner.with_history().authority.now = moment("2026-01-01")
    owner.freeze(ASHWIN)
    owner.evaluate("ashwin")
    assert any("this machine's clock says" in warning for warning in owner.warnings)
    owner.at("2026-01-02").append("nakshatra", months(LEVELS[1:]))
    assert counts(owner.report("ashwin")) == {"interim": 1, "self_dated": 6, "prospective": 0}


def test_a_late_stamp_counts_from_then(owner):
    owner.authority.down = True
    assert owner.evaluated().append_months([1, 2, 3]).status()["stamp_owed"]
    owner.authority.down = False
    assert owner.stamp()["owed"] is False
    report = owner.append_months([4, 5, 6, 7]).report("ashwin")
    assert counts(report) == {"interim": 1, "self_dated": 3, "prospective": 3}


def test_a_gap_is_unresolved_and_a_full_loss_until_it_is_filled(owner):
    forward = owner.evaluated().append_months([1, 2, 3, 5, 6, 7]).report("ashwin")["segments"]["prospective"]
    assert (forward["n"], forward["unresolved"], forward["missed"]) == (3, 1, 2)
    assert forward["e_value"] == e_value([1, -1, -1, 0])
    owner.append("nakshatra", period="2025-04", values={"level": LEVELS[4]})
    forward = owner.report("ashwin")["segments"]["prospective"]
    assert (forward["n"], forward["hits"], forward["missed"], forward["late"]) == (6, 3, 0, 2)
    assert owner.published().verified()["ok"]


@pytest.mark.parametrize(
    ("wins", "step", "verdict"), [(6, -1, "undecided"), (7, -1, "supported"), (7, 1, "worse")]
)
def test_a_verdict_once_reached_stands(owner, wins, step, verdict):
    owner.with_history().freeze(method(rule="level < 0", **PLAIN))
    values = [120 + step * month for month in [*range(wins + 1), wins - 1]]
    owner.at("2025-11-02").append("nakshatra", months(values), reason="constructed")
    assert owner.report("ashwin")["segments"]["prospective"]["verdict"] == verdict


def test_a_weak_baseline_does_not_make_a_rule_supported(owner):
    owner.with_history().freeze(method(rule="level > 0", baseline="level < 0", **PLAIN))
    owner.at("2026-01-02").append("nakshatra", months(list(range(120, 132))), reason="constructed")
    forward = owner.report("ashwin")["segments"]["prospective"]
    assert (forward["e_value"] > 20, forward["verdict"]) == (True, "undecided")


def test_a_revision_that_undoes_the_wins_undoes_the_support(owner):
    owner.with_history().freeze(method(rule="level < 0", **PLAIN))
    owner.at("2025-11-02").append("nakshatra", months(list(range(120, 110, -1))), reason="constructed")
    before = owner.report("ashwin")["segments"]["prospective"]
    owner.append("nakshatra", months(list(range(120, 130))), revise=True, reason="corrected")
    report = owner.report("ashwin")
    after = report["segments"]["prospective"]
    assert (before["verdict"], after["verdict"]) == ("supported", "undecided")
    assert (after["hits"], report["restated"]["prospective"]["hits"]) == (9, 0)


def test_overlapping_windows_are_shown_but_every_third_is_tested(owner):
    owner.with_history().freeze(method(rule="level < 0", horizon=3, every=1, **PLAIN))
    owner.at("2026-01-02").append("nakshatra", months(list(range(120, 108, -1))), reason="constructed")
    forward = owner.report("ashwin")["segments"]["prospective"]
    assert (forward["n"], forward["e_value"]) == (9, e_value([1, 1, 1]))


@pytest.mark.parametrize(
    ("changes", "segment", "late", "warned"),
    [
        ({"rule": "signal"}, "self_dated", 6, True),
        ({"rule": "lag(signal, 1)"}, "self_dated", 0, False),
        ({"rule": "lag(signal, 2)"}, "prospective", 0, False),
        ({"rule": "signal", "delay": 2}, "prospective", 0, False),
        ({"rule": "signal", "sources": {"signal": "The bulletin"}}, "prospective", 6, False),
    ],
)
def test_an_input_needs_a_stamp_in_time_or_a_source(owner, changes, segment, late, warned):
    history = pd.read_csv(DATA / "nakshatra.csv").assign(signal=[*[1, -1] * 36, None])
    owner.append("nakshatra", history)
    owner.freeze(method(**PLAIN, **changes))
    assert any("no call can be prospective" in warning for warning in owner.warnings) == warned
    for month, move in enumerate(
        MOVES, 1
    ):  # each signal arrives a month late, beside the move that it foretells
        first = f"2025-{month - 1:02}" if month > 1 else "2024-12"
        rows = months(LEVELS[month - 1 : month + 1], first, signal=[math.copysign(1, move), None])
        owner.at(f"2025-{month + 1:02}-02").append("nakshatra", rows)
    found = owner.published().verified()["reports"][0]["segments"][segment]
    assert (found["n"], found["late"]) == (6, late)


def test_with_a_delay_a_withheld_rule_earns_credit_by_its_logged_calls(owner):
    owner.with_history().freeze(method(cut="none", delay=1))
    assert not owner.warnings
    report = owner.append_months().published(withhold="rule").verified()["reports"][0]
    assert (report["credit"], counts(report)["prospective"]) == ("own entry", 6)
    assert report["next_call"]["origin"] == "2025-08"


def test_a_withdrawn_experiment_is_scored_on_the_window_that_was_open(owner):
    owner.evaluated().append_months([1, 2, 3, 4]).at("2025-05-25").withdraw("ashwin", reason="May looks bad")
    assert owner.at("2025-09-02").report("ashwin")["overdue"] == 1
    report = owner.append_months([5, 6, 7]).report("ashwin")
    assert (report["state"], report["segments"]["prospective"]["last"], report["next_call"]) == (
        "withdrawn",
        "2025-05",
        None,
    )


def test_an_unstamped_withdrawal_ends_nothing(owner):
    owner.evaluated().append_months([1, 2]).authority.down = True
    assert owner.at("2025-03-10").withdraw("ashwin", reason="or was it August?")["effective"] is None
    report = owner.append_months(range(3, 8)).report("ashwin")
    assert (report["state"], counts(report)["prospective"]) == ("frozen", 6)


def test_until_ends_an_experiment_and_a_successor_does_not(owner):
    owner.evaluated().append_months([1, 2]).freeze(
        method("bharani", cut="none", supersedes="ashwin", until="2025-06")
    )
    old, new = owner.append_months(range(3, 8)).published().verified()["reports"]
    assert (old["state"], old["superseded_by"], counts(old)["prospective"]) == ("frozen", ["bharani"], 6)
    assert (new["state"], new["supersedes"], counts(new)["prospective"], new["overdue"]) == (
        "ended",
        "ashwin",
        3,
        0,
    )
    assert new["segments"]["prospective"]["family_bar"] == 40


def test_a_value_stamped_before_its_close_is_void_until_appended_again(owner):
    owner.evaluated().append_months([1]).at("2025-03-02").authority.now = moment("2025-02-20")
    owner.append("nakshatra", period="2025-02", values={"level": LEVELS[2]})
    report = owner.report("ashwin")
    assert (report["void"], counts(report)["prospective"]) == (["2025-02"], 0)
    with pytest.raises(InputError, match="void"):
        owner.freeze(method("second"))
    report = owner.append_months([2]).report("ashwin")
    assert (report["void"], counts(report)["prospective"]) == ([], 1)
    assert owner.published().verified()["ok"]


def test_a_forgotten_authority_is_asked_no_more_and_its_stamps_still_count(owner):
    owner.evaluated().append_months([1, 2])
    with pytest.raises(InputError, match="is not asked"):
        owner.stamp(forget="http://127.0.0.1:1/")
    assert owner.stamp(forget=owner.authority.url)["offline"]
    assert owner.append_months([3]).log()[-1]["attested"] is None
    assert counts(owner.report("ashwin"))["prospective"] == 2
