import pytest

from registry import InputError, RefusedError
from support import DATA
from support.owner import ASHWIN, method


def test_every_attempt_is_counted_and_views_apart(offline):
    offline.with_history().draft(ASHWIN)
    with pytest.raises(RefusedError, match="not frozen"):
        offline.evaluate("ashwin")
    with pytest.raises(RefusedError, match="holdout of the draft ashwin"):
        offline.export("nakshatra", all=True)
    offline.freeze(ASHWIN)
    with pytest.raises(RefusedError, match="sealed"):
        offline.published()
    offline.evaluate("ashwin")
    with pytest.raises(RefusedError, match="already evaluated"):
        offline.evaluate("ashwin")
    offline.evaluate("ashwin", grid=True)
    with pytest.raises(RefusedError, match="grid was already read"):
        offline.evaluate("ashwin", grid=True)
    assert offline.report("ashwin")["reads"] == {
        "holdout": {"attempts": 6, "granted": 2, "refused": 4, "before_freeze": 0, "views": 1},
        "prospective": {"views": 1},
    }


def test_a_sealed_holdout_hides_later_results_too(owner):
    owner.with_history().freeze(ASHWIN)
    assert owner.at("2025-02-02").append("nakshatra", period="2025-01", values={"level": 120}, reason="r")[
        "next_calls"
    ] == {"ashwin": None}
    report = owner.report("ashwin")
    assert (report["segments"]["interim"], report["next_call"]) == ({"n": 1}, None)
    assert report["reads"]["holdout"]["views"] == report["reads"]["prospective"]["views"] == 0
    assert list(report.detail["curves"]) == ["in_sample"]


def test_a_new_name_does_not_reset_the_holdout(offline):
    offline.evaluated().freeze(method("second", cut="2022-12"))
    with pytest.raises(RefusedError, match="not out-of-sample"):
        offline.evaluate("second")
    report = offline.evaluate("second", reason="one more try")
    assert report["holdout_status"] == "reused"
    assert "one more try" in [event["reason"] for event in report["events"]]
    assert offline.report("ashwin")["holdout_status"] == "pristine"


def test_what_a_report_showed_is_read_for_later_experiments(offline):
    offline.evaluated().append_months().report("ashwin")
    assert offline.freeze(method("later", cut="2024-12"))["reads"]["holdout"]["before_freeze"] == 1


def test_rules_frozen_before_any_read_are_both_pristine(offline):
    offline.with_history().freeze(ASHWIN)
    offline.draft(method("rival", delay=1))
    with pytest.raises(RefusedError, match="draft rival"):
        offline.evaluate("ashwin")
    offline.freeze(method("rival", delay=1))
    assert [offline.evaluate(name)["holdout_status"] for name in ("ashwin", "rival")] == ["pristine"] * 2


def test_a_withdrawn_draft_guards_no_holdout(offline):
    offline.with_history().draft(ASHWIN)
    offline.withdraw("ashwin", reason="dropped")
    assert len(offline.export("nakshatra", all=True)) == 73
    with pytest.raises(RefusedError, match="is withdrawn"):
        offline.freeze(ASHWIN)


def test_moving_the_cut_back_spends_the_holdout(offline):
    offline.with_history().fit(method(cut="2022-12"))
    offline.freeze(ASHWIN)
    report = offline.evaluate("ashwin", reason="moved the cut")
    assert (report["holdout_status"], report["cuts_tried"]) == ("reused", 2)


def test_export_stops_at_the_earliest_cut_and_never_guesses(offline):
    with pytest.raises(InputError, match="no cut yet"):
        offline.with_history().export("nakshatra")
    offline.freeze(method("late", cut="2023-12"))
    offline.draft(ASHWIN)
    assert offline.export("nakshatra")["period"].iloc[-1] == "2021-12"


@pytest.mark.parametrize("at_once", [True, False])
def test_the_same_data_under_another_name_shares_its_reads(offline, at_once):
    offline.evaluated()
    if not at_once:
        offline.append("copy", period="2018-12", values={"level": 100})
    offline.append("copy", DATA / "nakshatra.csv")
    offline.freeze(method("again", dataset="copy"))
    report = offline.evaluate("again", reason="a copy")
    assert (report["holdout_status"], report["dataset_trials"]) == ("reused", 13)


def test_status_log_and_append_read_nothing(offline):
    offline.with_history().freeze(ASHWIN)
    offline.append_months([1])
    size = offline.status()["size"]
    assert len(offline.log()) == size
    assert offline.verify()["reports"] == []
    assert [entry["kind"] for entry in offline.log()].count("read") == 1
