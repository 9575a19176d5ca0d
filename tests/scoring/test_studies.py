"""Whole studies against known answers and plain loops."""

import json
import math
import statistics
from bisect import bisect_right

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

from registry.scoring.compare import compare
from registry.scoring.path import parameter_path
from registry.scoring.search import score_grid
from scoring.experiments import method, panel_of, read, run, walk
from support import DATA, shared

MOMENTUM = {"rule": "100 * pct_change(x) > threshold", "parameters": {"threshold": {"from": -6, "to": 6}}}


def series(file, column):
    return panel_of(read(DATA / file)[1][column])


def outside(study):
    """A case, its columns, its first cut's row, and its segments' bounds in rows with their right answers."""
    case = json.loads(shared("studies/expected.json").read_text())[study]
    dates, columns = read(shared(f"studies/{case['file']}"))
    edges = [-1, *(bisect_right(dates, cut) - 1 for cut in case["cuts"]), len(dates)]
    return (
        case,
        columns,
        edges[1],
        [(edges[at : at + 2], wanted) for at, wanted in enumerate(case["segments"].values())],
    )


def test_worked_example():
    panel = series("nakshatra.csv", "level")
    study = run(method("direction", **MOMENTUM), panel, 36)
    inside, holdout = study.summary(through=36), study.summary(36)
    assert study.fit.setting == {"threshold": -1}
    assert [inside[key] for key in ("hits", "n", "hits_needed", "unscored")] == [26, 29, 20, 6]
    assert [holdout[key] for key in ("hits", "n", "hits_needed", "baseline_hits")] == [18, 36, 24, 20]
    assert holdout["p_coin"] == approx(0.5660, abs=5e-5)
    assert study.found.grid.columns["hits"].tolist() == [17, 17, 19, 22, 24, 26, 25, 23, 21, 19, 17, 16, 13]
    later = score_grid(study.methodology, panel, 36).columns
    assert later["hits"].tolist() == [22, 21, 19, 17, 17, 18, 18, 19, 19, 19, 16, 14, 15]
    assert set(later["n"]) == {36}


def test_returns_give_the_same_answer_as_levels():
    moves = series("nakshatra_72.csv", "change")
    study = run(method("direction", "x > bar", returns="x / 100", parameters={"bar": [-2, -1, 0]}), moves, 35)
    assert (study.fit.setting, study.summary(through=35)["hits"]) == ({"bar": -1}, 26)


def test_probabilities_get_a_brier_score_and_calibration():
    rule = "0.8 if 100 * pct_change(x) > -1 else 0.2"
    found = run(method("probability", rule), series("nakshatra.csv", "level"), 36).summary(36)
    assert found["brier"] == approx((18 * 0.04 + 18 * 0.64) / 36)
    assert found["baseline"]["brier"] == approx((20 * (12 / 29) ** 2 + 16 * (17 / 29) ** 2) / 36)
    assert [(row["n"], row["rate"]) for row in found["calibration"]] == [
        (14, approx(8 / 14)),
        (22, approx(12 / 22)),
    ]


def test_the_in_sample_winner_loses_out_of_sample():
    panel = series("cascade.csv", "margin")
    trend, ar = (run(method("forecast", rule), panel, 11) for rule in ("trend()", "ar(1)"))
    fitted = trend.fit.summary["fitted"]
    assert (fitted["slope"], fitted["t"]["slope"], fitted["r2"]) == approx((0.2816, 5.7261, 0.7846), abs=5e-5)
    inside, holdout = (
        compare(["trend", "ar"], [trend.card, ar.card], [trend.rows(*part), ar.rows(*part)])
        for part in [(-1, 11), (11, 15)]
    )
    assert (inside["n"], inside["winner"], holdout["n"], holdout["winner"]) == (11, "trend", 4, "ar")
    assert holdout["scores"] == approx({"trend": 1.1502, "ar": 0.4664}, abs=5e-5)
    assert holdout["diebold_mariano"] == approx({"statistic": 1.2912, "p": 0.2871}, abs=5e-5)
    path = parameter_path(trend.methodology, trend.fit, panel, 8, 2)
    assert [(part["first"], part["last"]) for part in path] == [(0, 7), (2, 9), (4, 11), (6, 13), (8, 15)]
    assert [part["fitted"]["slope"] for part in path] == approx(
        [0.3876, 0.3344, 0.3217, 0.1965, 0.0345], abs=5e-5
    )
    assert parameter_path(ar.methodology, ar.fit, panel, 8, 2)[0]["first"] == 1


def test_winners_are_named_for_each_series():
    margin = read(DATA / "cascade.csv")[1]["margin"]
    steady = [10 + row + (0.2 if row % 2 else -0.2) for row in range(16)]
    panel = panel_of(np.column_stack([margin, 2 * margin, steady]), "ABC")
    trend, ar = (run(method("forecast", rule), panel, 11) for rule in ("trend()", "ar(1)"))
    found = compare(["trend", "ar"], [trend.card, ar.card], [trend.rows(11, 15), ar.rows(11, 15)])
    assert (found["n"], found["winners"]) == (12, {"A": "ar", "B": "ar", "C": "trend"})
    assert trend.fit.summary["fitted"]["series"]["B"]["slope"] == approx(2 * 0.281636, abs=1e-5)
    assert parameter_path(trend.methodology, trend.fit, panel, 8, 8)[0]["first"] == 0


@pytest.mark.parametrize(("horizon", "delay"), [(1, 0), (4, 0), (2, 3)])
def test_regression_agrees_with_statsmodels(horizon, delay):
    columns = read(DATA / "macro_quarterly.csv")[1]
    y, rate = columns["unemp"], columns["tbilrate"]
    keys = {"horizon": horizon, "every": 1, "delay": delay}
    study = run(method("forecast", "ols(x, change(rate, 2))", **keys), panel_of(y, rate=rate), 123)
    seen = np.arange(2, len(y) - horizon - delay)
    x = sm.add_constant(np.column_stack([y[seen], rate[seen] - rate[seen - 2]]))
    targets = seen + delay + horizon
    oracle = sm.OLS(y[targets[targets <= 123]], x[targets <= 123]).fit()
    fitted, names = study.fit.summary["fitted"], ["intercept", "x", "change(rate, 2)"]
    assert [fitted[name] for name in names] == approx(oracle.params, rel=1e-10)
    assert [fitted["t"][name] for name in names] == approx(oracle.tvalues, rel=1e-10)
    assert fitted["r2"] == approx(oracle.rsquared, rel=1e-10)
    errors = (y[targets] - oracle.predict(x))[seen + delay >= 123]
    found = study.summary(123)
    assert (found["rmse"], found["mae"]) == approx((np.sqrt(np.mean(errors**2)), np.abs(errors).mean()))
    assert found["n_tested"] == math.ceil(found["n"] / horizon)


def test_the_default_baseline_of_noise_is_its_training_mean():
    x = np.random.default_rng(5).normal(size=60)
    study = run(method("forecast", "ar(1)"), panel_of(x), 35)
    assert study.baselines.description == "the training mean"
    assert study.summary(35)["baseline"]["rmse"] == approx(np.sqrt(np.mean((x[36:] - x[1:36].mean()) ** 2)))


def ten_month_average(prices, origin):
    return [0.3 * (prices[origin, fund] > prices[origin - 9 : origin + 1, fund].mean()) for fund in range(3)]


def dual_momentum(prices, origin):
    return [float((prices[origin] / prices[origin - 12]).argmax() == fund) for fund in range(3)]


@pytest.mark.parametrize(
    ("rule", "weights", "start"),
    [
        ("0.3 * (x > mean(x, 10))", ten_month_average, 9),
        ('rank(pct_change(x, 12)) == 1 and pct_change(x, 12) > pct_change(x["BIL"], 12)', dual_momentum, 12),
    ],
)
def test_portfolios_agree_with_a_plain_loop(rule, weights, start):
    prices = np.column_stack([walk(120, 3, seed=4), 100 * 1.003 ** np.arange(120) + np.arange(120) % 2 / 10])
    keys = {"universe": ["A", "B", "C"], "cash": 'pct_change(x["BIL"])', "cost": 0.002}
    study = run(method("position", rule, **keys), panel_of(prices, ["A", "B", "C", "BIL"]), 71)
    drifted, months = [0, 0, 0], []
    for origin in range(start, 119):
        held, (*moves, bills) = weights(prices, origin), prices[origin + 1] / prices[origin] - 1
        turnover = sum(abs(new - old) for new, old in zip(held, drifted, strict=True))
        gross = np.dot(held, moves) + (1 - sum(held)) * bills
        drifted = [weight * (1 + move) / (1 + gross) for weight, move in zip(held, moves, strict=True)]
        months.append((gross - 0.002 * turnover, bills, turnover, np.mean(moves)))
    for found, part in [
        (study.summary(through=71), months[: 71 - start]),
        (study.summary(71), months[71 - start :]),
    ]:
        net, bills, turnover, equal = np.array(part).T
        assert found["sharpe"] == approx(
            statistics.mean(net - bills) / statistics.stdev(net - bills) * 12**0.5
        )
        assert (found["n"], found["turnover"]) == (len(net), approx(turnover.sum()))
        assert found["cagr"] == approx(np.prod(1 + net) ** (12 / len(net)) - 1)
        assert found["baseline"]["cagr"] == approx(np.prod(1 + equal) ** (12 / len(net)) - 1)


def test_direction_on_real_prices():
    case, columns, cut, segments = outside("direction")
    study = run(method("direction", **MOMENTUM), panel_of(columns["close"]), cut)
    assert study.fit.setting == {"threshold": case["chosen_threshold"]}
    for bounds, wanted in segments:
        found = study.summary(*bounds)
        for key in ("n", "hits", "p_coin", "p_fisher", "pesaran_timmermann"):
            assert found[key] == approx(wanted[key], rel=1e-8)
        assert found["p_baseline"] == approx(wanted["p_beats_always_up"], rel=1e-8)
        assert found["interval"][0] < found["hit_rate"] < found["interval"][1]


def test_moving_average_on_real_prices():
    _, columns, cut, segments = outside("moving_average")
    study = run(method("position", "x > mean(x, 10)", cost=0.001), panel_of(columns["close"]), cut)
    for bounds, wanted in segments:
        found = study.summary(*bounds)
        figures = wanted["rule"] | {key: wanted[key] for key in ("n", "turnover", "psr")}
        assert {key: found[key] for key in figures} == approx(figures, rel=1e-8)
        assert found["baseline"] == approx(wanted["buy_and_hold"], rel=1e-8)
        assert found["newey_west"]["t"] == approx(wanted["excess_newey_west"]["t"], rel=1e-8)
        assert found["headline"] == approx(found["sharpe"], rel=1e-10)


@pytest.mark.parametrize(("model", "rule"), [("trend", "trend()"), ("ar1", "ar(1)")])
def test_forecasts_on_real_data(model, rule):
    case, columns, cut, segments = outside("forecast")
    study = run(method("forecast", rule), panel_of(columns[case["column"]]), cut)
    assert study.fit.summary["fitted"]["intercept"] == approx(case[model]["intercept"], rel=1e-8)
    for bounds, wanted in segments:
        found = study.summary(*bounds)
        assert (found["n"], found["rmse"]) == approx((wanted["n"], wanted["rmse"][model]), rel=1e-8)
        assert found["r2_vs_baseline"] == approx(wanted["r2_vs_naive"][model], rel=1e-8)


def test_ranking_on_real_prices():
    _, columns, cut, segments = outside("ranking")
    keys = {"horizon": 20, "top": [3, 5, 10], "benchmark": "SP500", "permutations": 20_000}
    panel = panel_of(np.column_stack(list(columns.values())), columns)
    study = run(method("ranking", "mean(x > mean(x, 200), 126)", **keys), panel, cut)
    for bounds, wanted in segments:
        found = study.summary(*bounds)
        assert found["n"] == wanted["n"]
        assert found["baseline"]["mean_excess"] == approx(wanted["all_stocks_mean_excess"], rel=1e-8)
        for size, top in found["top"].items():
            right = wanted[f"top{size}"]
            assert top["mean_excess"] == approx(right["mean_excess"], rel=1e-8)
            assert (top["ties"], top["positive"]) == (right["dates_decided_by_name"], right["positive"])
            assert top["p_permutation"] == approx(right["p_permutation"], abs=0.015)
