"""What is left out of a record is in none of its bytes."""

import struct

import pytest

from record import scenarios as made
from support.owner import method
from support.simulator import unzipped


def all_bytes(owner):
    members = unzipped((owner.site / "record.zip").read_bytes())
    return b"".join([*members.values(), *(path.read_bytes() for path in owner.site.iterdir())])


def leaked(owner, values):
    shown = all_bytes(owner)
    return [value for value in values if str(value).encode() in shown or struct.pack("<d", value) in shown]


def test_other_experiments_and_datasets_are_only_counted(owner):
    rows = made.table()
    made.append(owner.evaluated(), rows, made.MONTHS[:36], dataset="zzdata")
    secret = {"hypothesis": "zzidea", "rule": "pct_change(level, 7) > threshold / 31337"}
    owner.freeze(method("zzname", supersedes="ashwin", **secret))
    owner.evaluate("zzname", reason="a second look")
    owner.note("zzname", "zznote")
    owner.withdraw("zzname", reason="zzreason")
    owner.freeze(made.terms("forecast", "zzelsewhere", dataset="zzdata"))
    (report,) = owner.published("ashwin").verified()["reports"]
    assert (report["experiments_frozen"], report["superseded_by"]) == (3, ["undisclosed experiment 2"])
    shown = all_bytes(owner)
    words = [
        "zzdata",
        "zzidea",
        "zzname",
        "zznote",
        "zzreason",
        "zzelsewhere",
        "/ 31337",
        owner.authority.url,
    ]
    assert [word for word in words if word.encode() in shown] == []
    assert b"a second look" in shown
    assert not leaked(owner, [level for level, _ in rows.values()])


def test_predecessors_name_is_shown_only_with_the_rule_and_with_a_warning(offline):
    offline.with_history().freeze(method("zzearlier", cut="none"))
    offline.freeze(method("later", cut="none", supersedes="zzearlier"))
    assert b"zzearlier" not in all_bytes(offline.published("later", withhold="rule"))
    assert b"zzearlier" in all_bytes(offline.published("later"))
    assert "names zzearlier" in offline.warnings[-1]


def test_withheld_rule_leaves_no_text_setting_or_earlier_draft(offline):
    offline.with_history().fit(method(rule="zscore(level, 5) > threshold"))
    offline.freeze(method(rule="change(level) > zzlimit", parameters={"zzlimit": [0.123456, 0.654321]}))
    offline.evaluate("ashwin", grid=True)
    shown = all_bytes(offline.published(withhold="rule"))
    assert [word for word in (b"zscore", b"change(level", b"zzlimit", b"0.123456") if word in shown] == []


@pytest.mark.parametrize("kind", made.KINDS)
def test_withheld_data_leaves_no_value(offline, kind):
    rows = made.frozen(
        offline, kind, **({"rule": "level", "baseline": "lag(level)"} if kind == "forecast" else {})
    )
    values = [
        value for key, row in rows.items() if key[0] <= "2025-03" for value in row if value != round(value, 2)
    ]
    assert leaked(made.months(offline, rows).published(), values)
    assert not leaked(offline.published(withhold="data"), values)


@pytest.mark.parametrize("withhold", [["signal"], ["signal", "rule"]])
def test_calls_that_repeat_a_withheld_column_are_withheld_too(offline, withhold):
    rows = made.frozen(offline, "forecast", rule="signal")
    (report,) = offline.published(withhold=withhold).verified()["reports"]
    assert "segments" in report["owner_reported"]
    assert not leaked(offline, [signal for _, signal in rows.values() if signal != round(signal, 2)])


def test_withheld_rule_earns_its_credit_once_shown(owner, tmp_path):
    made.worked(owner).publish(out=tmp_path / "early", withhold="rule")
    reports = owner.verified(tmp_path / "early"), owner.published().verified(since=tmp_path / "early")
    assert [each["reports"][0]["segments"]["prospective"]["n"] for each in reports] == [0, 2]


def test_second_registry_shows_nothing_of_the_first(owner, offline):
    offline.evaluated()
    (report,) = owner.evaluated().published().verified()["reports"]
    assert (report["holdout_status"], report["experiments_frozen"]) == ("pristine", 1)
