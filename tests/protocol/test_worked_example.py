import math

import pytest

from registry import InputError, RefusedError
from support.owner import ASHWIN, method

IN_SAMPLE = [17, 17, 19, 22, 24, 26, 25, 23, 21, 19, 17, 16, 13]
HOLDOUT = [22, 21, 19, 17, 17, 18, 18, 19, 19, 19, 16, 14, 15]


def test_the_rule_that_won_in_sample_is_a_coin_on_the_holdout(offline):
    fitted = offline.with_history().fit(ASHWIN)
    assert (fitted["parameters"], fitted["trials"], fitted["segments"]["holdout"]) == (
        {"threshold": -1},
        13,
        None,
    )
    before = fitted["segments"]["in_sample"]
    assert (before["hits"], before["n"], before["hits_needed"]) == (26, 29, 20)
    assert [row["in_sample"]["hits"] for row in fitted["grid"]] == IN_SAMPLE

    assert offline.freeze(ASHWIN)["holdout_status"] == "sealed"
    report = offline.evaluate("ashwin")
    after = report["segments"]["holdout"]
    assert (after["hits"], after["n"], after["hits_needed"], round(after["p_coin"], 4)) == (
        18,
        36,
        24,
        0.5660,
    )
    assert (after["first"], after["last"], report["holdout_status"]) == ("2022-01", "2024-12", "pristine")
    assert report["gap"] == pytest.approx(26 / 29 - 0.5)
    assert {check["id"] for check in report["checks"] if check["ok"] is False} == {"beats_baseline", "decay"}

    grid = offline.evaluate("ashwin", grid=True)["grid"]
    assert [(row["in_sample"]["hits"], row["holdout"]["hits"]) for row in grid] == list(
        zip(IN_SAMPLE, HOLDOUT, strict=True)
    )


def test_six_stamped_months_are_prospective_and_kept_apart(owner):
    report = owner.evaluated().append_months().report("ashwin")
    assert [segment["n"] for segment in report["segments"].values()] == [29, 36, 1, 0, 6]
    forward = report["segments"]["prospective"]
    assert (forward["hits"], forward["baseline_hits"], forward["verdict"]) == (3, 4, "undecided")
    assert forward["e_value"] == pytest.approx(
        sum(math.prod(1 + b / 10 * x for x in (1, -1, -1)) for b in range(1, 10)) / 9
    )
    assert "p_coin" not in forward
    assert report["next_call"] == {"origin": "2025-07", "first": "2025-08", "last": "2025-08", "value": 1}
    assert owner.published().verified()["reports"][0]["segments"] == report["segments"]


def test_calls_are_a_frame_that_stops_at_a_sealed_holdout(offline):
    calls = offline.with_history().freeze(ASHWIN).calls
    assert list(calls) == ["origin", "first", "last", "segment", "call", "baseline", "outcome"]
    assert (set(calls["segment"]), calls["last"].max()) == ({"in_sample"}, "2021-12")
    holdout = offline.evaluate("ashwin").calls.query("segment == 'holdout'")
    assert (holdout["call"] * holdout["outcome"] > 0).sum() == 18


def test_the_same_content_is_a_no_op_and_other_content_a_counted_refusal(offline):
    receipt = offline.with_history().freeze(ASHWIN)["receipt"]
    offline.evaluate("ashwin")
    size = offline.status()["size"]
    again = offline.freeze(dict(reversed(ASHWIN.items())))
    assert (offline.status()["size"], again["receipt"], again["segments"]["holdout"]) == (size, receipt, None)
    with pytest.raises(RefusedError, match="would have changed cut") as refusal:
        offline.fit(method(cut="2022-12"))
    assert {'-cut = "2021-12"', '+cut = "2022-12"'} <= set(refusal.value.diff)
    assert offline.report("ashwin")["edits_refused"] == 1


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"rule": "levle > threshold"}, "`rule`"),
        ({"dataset": "nakshatr"}, "`dataset`"),
        ({"cut": "2091-12"}, "`cut`"),
        ({"cut": "2001-12"}, "`cut`"),
        ({"rule": "mean(level, 500) > threshold"}, "`rule`|`cut`"),
        ({"until": "2024-12"}, "`until`"),
        ({"supersedes": "nobody"}, "`supersedes`"),
        ({"attachments": ["../secret.txt"]}, "`attachments`"),
        (
            {
                "kind": "forecast",
                "level": None,
                "target": "level",
                "rule": "ols(level, level)",
                "parameters": None,
            },
            "`rule`",
        ),
    ],
)
def test_a_bad_methodology_names_its_key_and_logs_nothing(offline, changes, named):
    size = offline.with_history().status()["size"]
    with pytest.raises(InputError, match=named):
        offline.freeze(method(**changes))
    assert offline.status()["size"] == size


def test_a_target_that_is_known_at_the_origin_is_refused_or_pointed_out(offline):
    def overlap(target):
        report = offline.fit(
            method(kind="forecast", level=None, target=target, rule="ar(1)", parameters=None)
        )
        return next(check["ok"] for check in report["checks"] if check["id"] == "overlap")

    offline.with_history()
    assert (overlap("pct_change(level)"), overlap("mean(level, 12)")) == (True, False)
    with pytest.raises(InputError, match="`target` is already known"):
        overlap("lag(level, 1)")


def test_a_share_stays_where_it_first_fell(offline):
    assert offline.with_history().draft(method(cut="50%"))["cut"] == "2021-11"
    report = offline.append_months().freeze(method(cut="50%", hypothesis="Reworded."))
    assert (report["cut"], report["cuts_tried"]) == ("2021-11", 1)
    assert offline.verify()["ok"]


def test_trials_count_distinct_rules_and_settings(offline):
    def counts(**changes):
        report = offline.fit(method(**changes))
        return report["trials"], report["dataset_trials"]

    offline.with_history()
    assert counts() == (13, 13)
    assert counts(rule="100*pct_change( level ) > (threshold)", parameters={"threshold": [5, 6, 7, 8]}) == (
        15,
        15,
    )
    assert counts(name="twin") == (13, 15)
    assert counts(name="twin", delay=1, prior_trials=100) == (26, 128)


def test_a_positions_p_value_does_not_depend_on_how_much_it_holds(offline):
    def p_value(rule):
        report = offline.fit(method(kind="position", rule=rule, parameters=None))
        return report["segments"]["in_sample"]["p_baseline"]

    offline.with_history()
    assert p_value("0.1 * (change(level) > 0)") == pytest.approx(p_value("change(level) > 0"))
    assert p_value("change(level) > 0") < 0.05
    assert p_value("0.3") is None
