"""Outcomes and scores where data is missing, tied or odd, and the scores that the verdict bets on."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx

from registry.errors import InputError
from registry.scoring.baselines import baselines
from registry.scoring.callers import normalise
from registry.scoring.outcomes import measure
from registry.scoring.scorecard import Scorecard
from scoring.experiments import method, panel_of, run, walk

NAN = np.nan
RULES = {
    "direction": ("change(x) > 0", {}),
    "position": ("(rank(sign(change(x))) <= 2) / 2", {"cost": 0.01}),
    "forecast": ("ar(1)", {}),
    "probability": ("ols(change(x))", {}),
    "ranking": ("sign(change(x))", {"top": [2, 3], "permutations": 500}),
}


def outcomes(kind, panel, opens, ends, **keys):
    return measure(method(kind, "1", **keys).terms, panel, np.array(opens), np.array(ends))


def submitted(kind, panel, raw, **keys):
    terms, origins = method(kind, submitted=True, **keys).terms, np.arange(len(raw))
    calls = normalise(terms, panel.series, np.array(raw, dtype=float).reshape(len(raw), -1))
    rival = baselines(terms, panel, origins, len(raw)).chosen.calls(panel, origins)
    found = measure(terms, panel, origins, origins + 1)
    return Scorecard(terms, panel.series, calls, rival, found, default_baseline=True)


def close(found, wanted):
    if isinstance(wanted, dict):
        return found.keys() == wanted.keys() and all(close(found[key], wanted[key]) for key in wanted)
    if isinstance(wanted, list):
        return all(close(*pair) for pair in zip(found, wanted, strict=True))
    return found is None if wanted is None else found == approx(wanted, rel=1e-9)


def test_a_level_at_or_below_zero_keeps_its_direction_and_a_rounding_is_flat():
    panel = panel_of([-4, -2, 0, 3, 3 + 1e-12])
    assert outcomes("direction", panel, range(4), range(1, 5)).value[:, 0].tolist() == [0.5, 1, 1, 0]
    assert outcomes("position", panel, range(4), range(1, 5)).resolved.tolist() == [True, True, False, True]


def test_returns_and_cash_compound_over_windows_of_any_length():
    panel = panel_of([9, 0.1, 0.1, -0.5, NAN, 0.1], bills=[9, 0.01, 0.01, 0.01, 0.01, NAN])
    found = outcomes("position", panel, [0, 2, 2, 4], [2, 3, 4, 5], returns="x", cash="bills")
    assert_allclose(found.value[:, 0], [0.21, -0.5, NAN, NAN])
    assert_allclose(found.cash, [0.0201, 0.01, 0.0201, NAN])


def test_a_series_that_stops_is_scored_at_its_last_value_unless_all_stop():
    panel = panel_of([[10, 10, 10], [11, 8, NAN], [12, NAN, NAN], [NAN, NAN, NAN]], "ABC")
    found = outcomes("position", panel, [0, 2], [2, 3])
    assert_allclose(found.value, [[0.2, -0.2, 0], [NAN] * 3])
    assert (found.stopped[0].tolist(), found.resolved.tolist()) == ([False, True, True], [True, False])
    assert_allclose(outcomes("direction", panel, [0], [2]).value, [[0.2, NAN, NAN]])


def test_a_window_with_no_call_keeps_the_drifted_weights():
    card = submitted("position", panel_of([100, 100, 200, 100, 100]), [NAN, 0.5, NAN, 0.5], cost=0.01)
    assert (card.made.tolist(), card.scored.tolist()) == (
        [False, True, False, True],
        [False, True, True, True],
    )
    assert_allclose(card.sheet.gains[1:, 0], [0.5 - 0.005, -1 / 3, 0], atol=1e-15)
    assert card.summary(np.arange(4), tests=False)["turnover"] == approx(0.5)


def test_a_gap_is_a_full_loss_even_for_a_kept_position():
    panel = panel_of([100, 101, NAN, 90, 91])
    for kind, raw in [("position", [1, NAN, NAN, NAN]), ("direction", [1, 1, NAN, 1])]:
        card = submitted(kind, panel, raw)
        assert card.unresolved.tolist() == [0, 1, 0, 0]
        assert card.bets({"size": 1.0, "clip": 1.0}).tolist() == [0, -1, 0, 0]


def test_a_panel_bets_its_average_and_is_tested_by_date():
    panel = panel_of([[1, 1, 1, 1], [0.5, 0.5, 2, NAN]], "ABCD")
    card = submitted("direction", panel, [[-1, -1, 1, -1]])
    found = card.summary(np.arange(1), tests=True)
    assert card.bets({}).tolist() == [(1 + 1 + 0 - 1) / 4]
    assert (found["n"], found["hits"], found["n_tested"], found["p_coin"]) == (3, 3, 1, 0.5)


def test_a_position_is_bet_against_a_baseline_of_its_own_volatility():
    x = walk(80)[:, 0]
    study = run(method("position", "0.5 if change(x) > 0 else 0"), panel_of(x), 59)
    moves = x[1:] / x[:-1] - 1
    market, own = moves[1:], 0.5 * (moves[:-1] > 0) * moves[1:]
    scores = own - own[:58].std() / market[:58].std() * market
    scores /= 3 * scores[:58].std(ddof=1)
    scales = study.card.scales(study.rows(0, 59))
    assert_allclose(study.card.bets(scales), scores.clip(-1, 1))
    assert_array_equal(study.card.clipped(scales), np.abs(scores) > 1)
    deflated = [study.card.deflated_sharpe(study.rows(0, 59), trials, 0.01) for trials in (1, 100)]
    assert deflated[1] < deflated[0] == approx(study.summary(through=59)["psr"])


@pytest.mark.parametrize("raw", [NAN, 0.5])
def test_a_score_with_no_spread_takes_its_scale_from_the_baseline(raw):
    x = walk(30)[:, 0]
    scales = submitted("position", panel_of(x), [raw] * 29).scales(np.arange(29))
    assert scales == approx({"size": 1, "clip": 3 * np.std(x[1:] / x[:-1], ddof=1)})


@pytest.mark.parametrize("kind", RULES)
def test_no_figure_depends_on_the_order_of_series_or_on_empty_ones(kind):
    x, (rule, keys) = walk(50, 5), RULES[kind]
    x[:10, 0] = x[40:, 3] = NAN
    shuffled = np.column_stack([x[:, 4], np.full(50, NAN), x[:, :4][:, ::-1]])
    one, other = (
        run(method(kind, rule, **keys), panel, 30)
        for panel in (panel_of(x, "BCDEF"), panel_of(shuffled, "FAEDCB"))
    )
    assert close(other.summary(30), one.summary(30)) and one.summary(30)["n"] >= 19
    assert other.fit == one.fit
    assert_allclose(
        *(study.card.bets(study.card.scales(study.rows(0, 30))) for study in (one, other)), atol=1e-12
    )


@pytest.mark.parametrize("kind", RULES)
def test_an_empty_segment_and_a_forward_one_have_no_tests(kind):
    rule, keys = RULES[kind]
    study = run(method(kind, rule, **keys), panel_of(walk(40, 4), "ABCD"))
    empty = study.summary(99)
    assert [empty[key] for key in ("n", "headline", "baseline_headline", "p_baseline", "interval")] == [0] + [
        None
    ] * 4
    forward = json.dumps(study.summary(tests=False))
    assert not [word for word in ('"p_', "psr", "hits_needed", "interval") if word in forward]
    label, own, rival = study.card.curves(study.rows(20, 39))
    assert label and own.shape == rival.shape == (19,) and np.isfinite([own, rival]).all()


def test_a_universe_and_a_benchmark_limit_what_is_ranked():
    panel = panel_of([[1, 2, 2, 9, 8]] * 3, "ABCDE", size=[[5, 5, 5, 5, 0]] * 3)
    study = run(method("ranking", "x", top=1, benchmark="D", universe="size > 1"), panel)
    assert_array_equal(study.card.sheet.calls[0], [3, 1, 1, NAN, NAN])
    assert study.card.held[0].tolist() == [False, True, False, False, False]
    assert study.summary(tests=False)["top"]["1"]["ties"] == 2


@pytest.mark.parametrize(
    ("kind", "keys", "raw", "said"),
    [
        ("probability", {}, [60, NAN], "between 0 and 1"),
        ("forecast", {}, [np.inf, 1], "finite"),
        ("ranking", {"top": 2}, [1, NAN], "at least 2"),
        ("position", {"universe": ["A"]}, [1, 1], "outside the `universe`"),
    ],
)
def test_a_submitted_value_that_is_no_call_is_refused(kind, keys, raw, said):
    with pytest.raises(InputError, match=said):
        normalise(method(kind, submitted=True, **keys).terms, "AB", np.array([raw], dtype=float))
