"""Choosing a setting, validation, refits and Python rules, against each setting and fit done alone."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from registry.errors import InputError
from registry.scoring import study as studies
from registry.scoring.callers import Reach, rule_caller
from registry.scoring.fit import Fit
from registry.scoring.path import parameter_path
from registry.scoring.scorecard import Scorecard
from registry.scoring.search import score_grid, search
from scoring.experiments import method, panel_of, run, walk

NOISE = panel_of(np.random.default_rng(1).normal(size=1000))
PAIRS = {"a": [2, 3, 5], "b": [6, 9]}


def line(x, y):
    slope, intercept = np.polyfit(x - x[0], y, 1)
    return lambda at: intercept + slope * (at - x[0])


@pytest.mark.parametrize(
    ("kind", "rule", "series", "keys"),
    [
        ("position", "mean(x, a) > mean(x, b)", 1, {"cost": 0.01, "cash": 0.001}),
        ("position", "2 if mean(x, a) > mean(x, b) else -0.5", 1, {"cost": 0.01, "cash": 0.001}),
        ("position", "zscore(x, b) / a", 1, {"cost": 0.01}),
        ("position", "0.3 * (mean(x, a) > mean(x, b))", 3, {"cost": 0.01}),
        ("direction", "mean(x, a) > mean(x, b)", 3, {}),
        ("direction", "-1 if mean(x, a) > mean(x, b) else 1", 1, {}),
        ("forecast", "ols(mean(x, a), lag(x, b))", 3, {}),
        ("forecast", "ar(a) + demean(change(x, b))", 1, {}),
        ("probability", "0.6 if change(x, a) > change(x, b) else 0.45", 1, {}),
        ("ranking", "mean(x, a) / mean(x, b)", 4, {"top": [2, 1]}),
    ],
)
def test_a_grid_scores_each_setting_as_it_would_be_scored_alone(kind, rule, series, keys, monkeypatch):
    monkeypatch.setattr(studies, "_NUMBERS_AT_ONCE", 400)
    monkeypatch.setattr(studies, "_TRUTHS_AT_ONCE", 400)
    panel = panel_of(walk(120, series), "ABCD"[:series] if series > 1 else [""])
    grid = run(method(kind, rule, parameters=PAIRS, **keys), panel, 79)
    settings = [grid.methodology.grid.setting(index) for index in range(6)]
    alone = [run(method(kind, rule, parameters=setting, **keys), panel, 79) for setting in settings]
    start, key = max(one.fit.anchor for one in alone), grid.card.headline.key
    later = score_grid(grid.methodology, panel, 79).columns
    for index, one in enumerate(alone):
        rows = one.rows(start, 119)
        calls = one.card.sheet.calls[rows]
        outcomes = one.card.kind.outcomes.rows(rows)
        card = Scorecard(one.methodology.terms, panel.series, calls, calls, outcomes, default_baseline=False)
        for columns, part in [
            (grid.found.grid.columns, np.arange(79 - start)),
            (later, np.arange(79, 119) - start),
        ]:
            assert (columns["n"][index], columns[key][index]) == approx(
                tuple(card.brief(part).values())[:2], rel=1e-9
            )
    best = np.argmax if grid.card.headline.higher_is_better else np.argmin
    assert grid.fit.index == best(grid.found.grid.columns[key])
    assert grid.fit.anchor == alone[grid.fit.index].fit.anchor
    assert 0 < grid.fit.summary["reality_check"]["p"] <= 1


def test_settings_are_compared_only_where_all_have_a_call():
    x = walk(50)
    x[20] = np.nan  # each lag misses a different origin
    found = search(
        method("direction", "lag(x, n) > 0", parameters={"n": [1, 5, 9]}), panel_of(x), thorough=False
    )
    assert found.grid.columns["n"].tolist() == [40 - 2 - 3] * 3


def test_a_tie_goes_to_the_first_setting_even_through_rounding():
    found = search(
        method("forecast", "x * n / n + 0.1", parameters={"n": [7, 3, 1, 49]}), NOISE, thorough=False
    )
    assert found.fit.setting == {"n": 7}


def test_the_reality_check_tells_skill_from_search():
    moves = np.random.default_rng(2).normal(0, 0.01, 600)
    grid = {"rule": "lag(hint, n) > 0", "returns": "x", "parameters": {"n": {"from": 0, "to": 19}}}
    real, luck = (
        search(method("direction", **grid), panel_of(moves, hint=hint), thorough=False).fit.summary[
            "reality_check"
        ]
        for hint in (np.roll(moves, -4), NOISE.columns["x"][:600])
    )
    assert real["p"] < 0.01 < 0.1 < luck["p"]


def test_a_singular_setting_is_left_out_and_progress_reaches_the_end():
    seen, rule = [], method("forecast", "ols(mean(x, 3), mean(x, n))", parameters={"n": [3, 2]})
    found = search(rule, NOISE, thorough=False, progress=lambda *counts: seen.append(counts))
    assert (found.fit.setting, found.grid.columns["n"].tolist(), seen[-1]) == ({"n": 2}, [0, 997], (2, 2))


@pytest.mark.parametrize(
    ("kind", "rule", "keys", "said"),
    [
        ("forecast", "ols(x, 2 * x)", {}, "singular"),
        ("forecast", "standardize(x * 0)", {}, "singular"),
        ("forecast", "mean(x, 2000)", {}, "`rule` has no call"),
        ("forecast", "x", {"horizon": 1000}, "`cut`"),
        ("forecast", "x", {"baseline": "lag(x, 5000)"}, "`baseline`"),
        ("forecast", "x", {"validation": {"scheme": "split", "train": 5000}}, "`validation`"),
        ("direction", "x", {"level": "x * 0"}, "`level`"),
        ("probability", "80 if x > 0 else 20", {}, "between 0 and 1"),
    ],
)
def test_what_cannot_be_fitted_is_named(kind, rule, keys, said):
    with pytest.raises(InputError, match=said):
        run(method(kind, rule, **keys), NOISE)


def test_only_training_calls_are_fitted_on():
    x = np.array([10.0, 11] * 6 + [10])
    assert run(method("forecast", "x - demean(x)"), panel_of(x)).summary()["rmse"] == approx(0.5)
    x = NOISE.columns["x"][:40, 0]
    fitted = run(
        method("forecast", "ols(standardize(winsorize(x, 0.1))) + 0 * lag(x, 5)"), NOISE, 39
    ).fit.summary["fitted"]
    low, high = np.quantile(x[5:39], [0.1, 0.9])
    bounded = x[5:39].clip(low, high)
    assert fitted["others"] == [
        {"operator": "winsorize", "low": approx(low), "high": approx(high)},
        {"operator": "standardize", "mean": approx(bounded.mean()), "std": approx(bounded.std(ddof=1))},
    ]


@pytest.mark.parametrize(
    ("rows", "plan", "wanted"),
    [
        (
            300,
            {"scheme": "kfold", "folds": 3},
            [(0, 99, 195, 95), (100, 199, 190, 100), (200, 299, 195, 100)],
        ),
        (
            900,
            {"scheme": "walk_forward", "train": 700, "test": 100},
            [(700, 799, 695, 100), (800, 899, 795, 100)],
        ),
        (
            900,
            {"scheme": "walk_forward", "train": 700, "test": 100, "rolling": True},
            [(700, 799, 695, 100), (800, 899, 700, 100)],
        ),
        (1000, {"scheme": "split", "train": "75%"}, [(750, 999, 745, 250)]),
    ],
)
def test_folds_are_purged(rows, plan, wanted):
    found = run(method("forecast", "ols(mean(x, 5))", validation=plan), NOISE, rows - 1).fit.summary[
        "validation"
    ]
    assert [(*fold["test"], fold["n_train"], fold["n_test"]) for fold in found["folds"]] == wanted


@pytest.mark.parametrize("rule", ["ols(lag(x, n))", "ols(winsorize(lag(x, n), 0))"])
def test_leave_one_out_agrees_with_a_plain_loop(rule):
    x, origins = NOISE.columns["x"][:40, 0], np.arange(2, 39)
    study = run(
        method("forecast", rule, parameters={"n": [1, 2]}, validation={"scheme": "leave_one_out"}), NOISE, 39
    )
    errors, training = np.zeros((2, 2, len(origins)))
    for fold, origin in enumerate(origins):
        kept = origins[(origins < origin) | (origins - 2 > origin + 1)]
        for n in (1, 2):
            predict, seen = line(x[kept - n], x[kept + 1]), x[origin - n]
            seen = seen.clip(x[kept - n].min(), x[kept - n].max()) if "winsorize" in rule else seen
            errors[n - 1, fold] = x[origin + 1] - predict(seen)
            training[n - 1, fold] = np.mean((x[kept + 1] - predict(x[kept - n])) ** 2)
    found, own = study.fit.summary["validation"], errors[training.argmin(axis=0), np.arange(len(origins))]
    assert_allclose(study.found.grid.columns["validation"], np.sqrt((errors**2).mean(axis=1)))
    assert [fold["chosen"]["n"] for fold in found["folds"]] == (training.argmin(axis=0) + 1).tolist()
    assert [fold["score"] for fold in found["folds"]] == approx(np.abs(own))
    assert found["nested_score"] == approx(np.sqrt((own**2).mean()))


def test_validation_chooses_the_setting():
    panel = panel_of([*range(100, 120), *range(118, 108, -1)])
    keys = {"parameters": {"side": [1, -1]}}
    assert run(method("direction", "side * x", **keys), panel).fit.setting == {"side": 1}
    fit = run(method("direction", "side * x", validation={"scheme": "split", "train": 20}, **keys), panel).fit
    assert (fit.setting, fit.summary["validation"]["folds"][0]["chosen"]) == ({"side": -1}, {"side": 1})


@pytest.mark.parametrize("rule", ["ar(1)", "ols(standardize(x))"])
@pytest.mark.parametrize(
    ("every", "window", "delay", "horizon"), [(1, 30, 0, 1), (7, None, 2, 1), (3, 31, 1, 2)]
)
def test_refits_agree_with_a_plain_loop_at_a_high_level(rule, every, window, delay, horizon):
    noise = np.round(NOISE.columns["x"][:200, 0] * 1024) / 1024
    keys = {
        "refit": {"every": every, "window": window},
        "delay": delay,
        "horizon": horizon,
        "baseline": "ols()",
    }
    study = run(method("forecast", rule, **keys), panel_of(1e6 + noise), 59)
    for row in study.rows(59, 199):
        origin = study.origins[row]
        seen = origin - (origin - 59) % every - delay
        kept = study.origins[(study.origins + horizon <= seen) & (study.origins >= seen - (window or 999))]
        wanted = line(noise[kept - delay], noise[kept + horizon])(noise[origin - delay])
        assert study.card.sheet.calls[row, 0] - 1e6 == approx(wanted, abs=1e-9)
        assert study.card.sheet.baseline_calls[row, 0] - 1e6 == approx(noise[kept + horizon].mean(), abs=1e-9)


@pytest.mark.parametrize("rule", ["side * x", "side * (x + 0 * demean(x))", "side * x > 0"])
def test_a_refit_chooses_the_setting_again(rule):
    panel = panel_of([*range(100, 120), *range(118, 98, -1)])
    study = run(
        method("direction", rule, parameters={"side": [1, -1]}, refit={"every": 1, "window": 5}), panel, 14
    )
    assert study.card.sheet.calls[:, 0].tolist() == [1] * 22 + [-1] * 17


@pytest.mark.parametrize("refit", [None, {"every": 3, "window": 20}, {"every": 1}])
@pytest.mark.parametrize(
    ("kind", "rule"),
    [
        ("forecast", "ar(n) + trend()"),
        ("forecast", "mean(ols(winsorize(x, 0.1), standardize(lag(x, n))), 2)"),
        ("position", "x > mean(x, n + 1)"),
        ("probability", "ols(demean(change(x, n)))"),
    ],
)
def test_a_call_on_a_prefix_equals_the_call_on_everything(kind, rule, refit):
    x = walk(60, 2)
    x[44, 0] = np.nan
    panel = panel_of(x, "AB")
    study = run(method(kind, rule, parameters={"n": [1, 2]}, refit=refit, delay=1), panel, 35)
    for row in study.rows(36, 59)[::3]:
        origin = study.origins[[row]]
        prefix = panel.through(origin[0] - study.caller.lead)
        assert_array_equal(study.caller.calls(prefix, origin), study.card.sheet.calls[[row]])


def test_a_lagged_rule_calls_ahead_of_its_data():
    study = run(method("direction", "lag(change(x), 2) > 0", delay=1), NOISE)
    assert (study.caller.lead, study.caller.reach) == (3, {"x": Reach(3, 4)})
    origins = np.arange(500, 504)
    assert_array_equal(study.caller.calls(NOISE.through(500), origins), study.caller.calls(NOISE, origins))


@pytest.mark.parametrize("horizon", [1, 10])
def test_code_is_asked_once_for_what_is_needed_and_scores_like_the_rule(horizon):
    asked, panel = [], panel_of(walk(300))

    def code(panel, rows, settings):
        asked.extend((setting["n"], row) for setting in settings for row in rows)
        x = panel.columns["x"]
        return np.array(
            [[x[row] - x[row - s["n"]] if row >= s["n"] else [np.nan] for row in rows] for s in settings]
        )

    keys = {"parameters": {"n": [2, 11]}, "horizon": horizon, "delay": 1}
    found = search(method("direction", code="m.py", inputs=["x"], **keys), panel, code, thorough=True)
    assert len(asked) == len(set(asked)) <= 2 * (300 / horizon + 20)
    written = search(method("direction", "change(x, n)", **keys), panel, thorough=True)
    assert found.fit == written.fit
    keys["refit"] = {"every": 20, "window": 100}
    coded = run(method("direction", code="m.py", inputs=["x"], **keys), panel, 150, code)
    assert_array_equal(
        coded.card.sheet.calls, run(method("direction", "change(x, n)", **keys), panel, 150).card.sheet.calls
    )


def test_a_path_of_nested_fits_agrees_with_the_plain_one():
    plain, nested = (run(method("forecast", rule), NOISE) for rule in ("ols(x)", "ols(demean(x))"))
    paths = [parameter_path(study.methodology, study.fit, NOISE, 100, 150) for study in (plain, nested)]
    assert [part["fitted"]["x"] for part in paths[0]] == approx(
        [part["fitted"]["demean(x)"] for part in paths[1]]
    )
    with pytest.raises(InputError, match="fits nothing"):
        parameter_path(method("forecast", "x"), plain.fit, NOISE, 100, 1)


@pytest.mark.parametrize(
    "changes",
    [
        {"index": 5},
        {"setting": {"n": 1}},
        {"anchor": "x"},
        {"fitted": {}},
        {"fitted": {"coefficients": [{"": [1, "a", 2]}]}},
    ],
)
def test_a_fit_that_is_not_the_rules_is_refused(changes):
    study = run(method("forecast", "ar(1)"), NOISE)
    with pytest.raises(InputError):
        rule_caller(study.methodology, Fit.decode(study.fit.encode() | changes), 999).calls(
            NOISE, study.origins
        )
