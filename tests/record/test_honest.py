"""What the product itself writes must never fail, however unusual the history."""

import pytest

from record import scenarios as made
from support.owner import status_of


def assert_sound(owner, *names):
    assert owner.verify()["ok"]
    findings = owner.published(*names).verified()
    assert findings["ok"], findings["checks"]
    return findings["reports"][-1]


@pytest.mark.parametrize("kind", made.KINDS)
def test_each_kind_verifies_with_each_part_withheld(offline, kind):
    whole = assert_sound(made.running(offline, kind))["segments"]
    for withhold in ("rule", "data", "signal", ["rule", "signal"]):
        findings = offline.published(withhold=withhold).verified()
        assert status_of(findings, "replay") == findings["status"] == "unconfirmed"
        assert status_of(findings, "time") == "passed"
        holdout = findings["reports"][0]["segments"]["holdout"]
        assert holdout["headline"] == pytest.approx(whole["holdout"]["headline"])


def test_rule_first_fitted_on_another_dataset_counts_as_a_trial_on_both(offline):
    made.append(offline, made.table(seed=9), made.MONTHS[:36], dataset="other")
    offline.fit(made.terms("direction", dataset="other"))
    made.frozen(offline, "direction")
    assert assert_sound(offline)["dataset_trials"] == 2


def test_share_keeps_its_cut_when_the_outcome_becomes_another_column(offline):
    rows = made.table()
    rows |= {(month, ""): [rows[month, ""][0], ""] for month in made.MONTHS[:6]}
    made.append(offline, rows, made.MONTHS[:36])
    first = offline.draft(made.terms("direction", cut="50%", level="signal"))["cut"]
    made.frozen(offline, "direction", rows, cut="50%")
    assert assert_sound(offline)["cut"] == first == "2023-09"


def test_link_made_after_an_evaluation_marks_it_reused_without_failing(offline):
    rows = made.table()
    made.append(offline, rows, made.MONTHS[30:36], dataset="copy")  # too short to be recognised
    offline.export("copy", all=True)
    made.frozen(offline, "direction", rows)
    made.append(offline, rows, made.MONTHS[:36], dataset="copy")
    offline.freeze(made.terms("direction", "second", dataset="copy", cut="none"))
    assert assert_sound(offline, "study")["holdout_status"] == "reused"


def test_holiday_that_moves_a_called_window_past_the_end(offline):
    days = made.weekdays("2024-11-01", 48)
    rows = made.table(days)
    made.append(offline, rows, [day for day in days if day < "2025-01-02"])
    offline.freeze(made.terms("direction", cut="none", delay=1, until="2025-01-03"))
    made.append(offline.at("2025-01-08"), rows, ["2025-01-03", "2025-01-06"])
    assert assert_sound(offline)["segments"]["interim"]["n"] == 1


def test_single_named_series_with_a_fitted_rule(offline):
    made.frozen(offline, "forecast", made.table(series=["AAA"]), rule="ols()")
    assert assert_sound(offline)["segments"]["holdout"]["n"] == 12


def test_series_and_earlier_history_added_after_the_freeze(offline):
    rows = made.table(series=[*made.SERIES, "EEE"])
    made.frozen(
        offline, "ranking", {key: row for key, row in rows.items() if key[1] != "EEE" and key[0] > "2022-02"}
    )
    made.append(offline.at("2025-03-02"), rows, made.MONTHS[:38])
    assert assert_sound(offline)["segments"]["holdout"]["n"] == 12


def test_database_with_void_values_needs_none_of_the_owners_roots(owner):
    assert made.voided(owner, again=True).verify()["ok"]


def test_publish_warns_of_a_record_too_costly_to_verify(offline, monkeypatch):
    monkeypatch.setattr("registry.workflows.publishing.MAX_EFFORT", 10)
    offline.evaluated().published()
    assert "will stay unconfirmed" in offline.warnings[-1]
