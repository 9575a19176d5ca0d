"""The quick sums of a search against the plain gains of each setting, with gaps and ties."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from registry.rules.values import Truth, numbers, ranks, untie
from registry.scoring.kinds import KINDS
from registry.scoring.outcomes import measure
from registry.scoring.statistics.bootstrap import reality_check, resampled_means
from scoring.experiments import method, panel_of, walk

ROWS = np.arange(59)


def kind_of(name, series, **keys):
    prices = walk(60, series)
    prices[30] = np.nan
    panel = panel_of(prices, "EDCBA"[:series] if series > 1 else [""])
    terms = method(name, "x", **keys).terms
    return KINDS[name](terms, panel.series, measure(terms, panel, ROWS, ROWS + 1))


def assert_sums_are_plain(kind, values, common):
    counted = common & kind.scorable
    calls = np.where(common, kind.final(kind.terms, numbers(values)), np.nan)
    gains = np.where(counted, kind.gains(calls), 0)
    assert_allclose(kind.counted_gains(values, common, counted), gains, atol=1e-14)
    plain = gains.sum(axis=(1, 2)), (gains**2).sum(axis=(1, 2))
    assert_allclose(kind.totaller(common, counted)(values), plain, atol=1e-12)


@pytest.mark.parametrize("levels", [(0.0, 1.0), (-0.5, 2.0)])
def test_positions_are_kept_across_gaps_in_the_calls(levels):
    common = ~np.isin(ROWS, [0, 1, 9, 20, 21, 22, 31, 58])[:, None]
    true = np.random.default_rng(0).random((40, len(ROWS), 1)) < 0.5
    values = Truth(true, np.broadcast_to(common, true.shape), levels)
    assert_sums_are_plain(kind_of("position", 1, cost=0.01, cash=0.001), values, common)


@pytest.mark.parametrize("top", [1, 3, 5])
@np.errstate(all="ignore")
def test_a_tie_for_the_last_place_held_goes_by_name(top):
    random = np.random.default_rng(0)
    scores = random.integers(1, 6, (20, len(ROWS), 5)) * (1 + 1e-12 * random.random((20, len(ROWS), 5)))
    scores[:, ::7, 2] = np.nan
    kind = kind_of("ranking", 5, top=[top])
    assert_sums_are_plain(kind, scores, kind.made(kind.terms, ~np.isnan(scores[0])))


def test_only_equal_scores_share_a_rank_and_names_part_them():
    shared = ranks(np.array([[1, 3, np.nan, 3 + 1e-12], [4, np.nan, 5, 3], [np.nan] * 4]))
    assert_array_equal(shared, [[3, 1, np.nan, 1], [2, np.nan, 1, 3], [np.nan] * 4])
    assert_array_equal(untie(shared, "DCBA"), [[3, 2, np.nan, 1], [2, np.nan, 1, 3], [np.nan] * 4])


def test_reality_check_counts_the_periods_in_which_all_settings_agree():
    random = np.random.default_rng(0)
    settings = np.where(random.random((6, 700)) < 0.1, 0, random.normal(size=700))
    settings -= settings.mean() - 0.01
    means = settings.mean(axis=1)
    reached = (resampled_means(settings.T, 500) - means).max(axis=1) >= means.max()
    assert 50 < reached.sum() < 450
    assert reality_check([settings], 500) == (1 + reached.sum()) / 501
