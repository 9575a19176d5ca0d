"""The permutation test and the bootstrap, against enumeration, exact variances and arch."""

import itertools
import math
import tracemalloc

import numpy as np
import pytest
from arch.bootstrap import RealityCheck, StationaryBootstrap
from scipy import stats

from registry.scoring.statistics import bootstrap, permutation
from registry.scoring.statistics.bootstrap import interval, reality_check, resampled_means
from registry.scoring.statistics.permutation import top_k_p_values

NAN = math.nan


def near(p, draws):
    return pytest.approx(p, abs=4 * math.sqrt(p * (1 - p) / draws) + 1 / draws)


def persistent(n, seed=0):
    return np.convolve(np.random.default_rng(seed).normal(size=n + 4), np.ones(5), "valid")


def first_column(means):
    return means[:, 0]


def test_permutation_agrees_with_enumeration_where_series_enter_and_leave():
    excess = np.array([[1, 2, 3, 5, 8], [4, NAN, -1, NAN, 2], [NAN] * 5, [NAN, 7, NAN, NAN, 1]]) / 10
    dates = [row[~np.isnan(row)] for row in excess[[0, 1, 3]]]
    sizes, observed = [3, 1, 2, 1], [0.33, 0.4, 0.3, 0.2]
    for size, mean, p in zip(sizes, observed, top_k_p_values(excess, sizes, observed), strict=True):
        choices = [list(map(np.mean, itertools.combinations(row, min(size, len(row))))) for row in dates]
        exact = np.mean([np.mean(choice) >= mean - 1e-12 for choice in itertools.product(*choices)])
        assert p == near(exact, 100_000)


@pytest.mark.parametrize("choose", [permutation._by_stepping, permutation._by_shuffling])
def test_every_ordered_choice_is_equally_likely(choose):
    picks = np.hstack(list(choose(5, 3, 120_001, np.random.PCG64(0))))
    choices, counts = np.unique(np.array([25, 5, 1]) @ picks, return_counts=True)
    assert choices.tolist() == [25 * a + 5 * b + c for a, b, c in itertools.permutations(range(5), 3)]
    assert counts.sum() == 120_001
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("choose", [permutation._by_stepping, permutation._by_shuffling])
@pytest.mark.parametrize("count", [255, 256, 257, 1024, 1025, 65_536, 65_537])
def test_no_series_is_picked_twice_at_the_edges_of_integer_types(choose, count):
    picks = np.sort(np.hstack(list(choose(count, 254, 300, np.random.PCG64(0)))).astype(int), axis=0)
    assert (np.diff(picks, axis=0) > 0).all()
    assert count - 10 <= picks.max() < count


def test_places_are_uniform_where_the_count_does_not_divide_the_words():
    places = permutation._places(1009, 1, 4_000_000, np.random.PCG64(0))
    counts = np.bincount(places[0])
    assert len(counts) == 1009
    assert stats.chisquare(counts).pvalue > 0.001


@pytest.mark.parametrize("size", [10, 100, 300])
def test_picking_winners_follows_the_hypergeometric_law(size):
    excess, hits = np.repeat([[1.0, 0.0]], 200, axis=1), size // 2 + 2
    wanted = stats.hypergeom.sf(hits - 1, 400, 200, size)
    assert top_k_p_values(excess, [size], [hits / size], 20_000) == [near(wanted, 20_000)]


def test_draws_that_equal_the_observed_mean_but_for_rounding_reach_it():
    excess = np.random.default_rng(0).normal(size=(50, 4))
    assert top_k_p_values(excess, [4, 9], [excess.mean() + 1e-15] * 2, 100) == [1, 1]
    assert top_k_p_values(np.full((7, 9), 0.1), [3], [0.1], 100) == [1]
    assert top_k_p_values(excess, [2], [99.0], 250_000) == [1 / 250_001]


def test_permutation_without_data_is_undefined():
    for excess in (np.empty((0, 4)), np.full((2, 4), NAN), np.array([[1, math.inf]])):
        assert top_k_p_values(excess, [1, 2], [0.0, 0.0], 10) == [None, None]
    assert top_k_p_values(np.ones((2, 3)), [1, 2], [None, 1.0], 10) == [None, 1]


@pytest.mark.parametrize(("n", "length"), [(2, 1), (7, 2), (200, 1), (200, 6), (200, 2.5), (50, 400)])
def test_resampled_means_have_the_exact_variance_of_the_stationary_bootstrap(n, length):
    values = persistent(n)
    deviations = values - values.mean()
    circular = np.array([deviations @ np.roll(deviations, lag) / n for lag in range(n)])
    lags = np.arange(1, n)
    variance = (circular[0] + 2 * ((1 - lags / n) * (1 - 1 / length) ** lags) @ circular[1:]) / n
    means = resampled_means(values[:, None], 40_000, length)[:, 0]
    assert means.var() == pytest.approx(variance, rel=0.06)
    assert means.mean() == pytest.approx(values.mean(), abs=4 * math.sqrt(variance / 40_000))


def test_prefix_sums_give_what_building_each_resample_gives():
    columns = np.random.default_rng(0).normal(size=(60, 3))
    built = np.array(
        [
            columns[np.concatenate(list(map(np.arange, *blocks))) % 60]
            for starts, ends in bootstrap._blocks(60, 500, None, 999)
            for blocks in zip(starts, ends, strict=True)
        ]
    )
    assert built.shape == (500, 60, 3)
    assert resampled_means(columns, 500) == pytest.approx(built.mean(axis=1), abs=1e-12)
    reached = (built.mean(axis=1) - columns.mean(axis=0)).max(axis=1) >= columns.mean(axis=0).max()
    assert reality_check([columns.T], 500) == (1 + reached.sum()) / 501


def test_interval_of_a_sharpe_ratio_agrees_with_arch():
    returns = persistent(400) + 0.5
    wanted = StationaryBootstrap(7, returns, seed=0).conf_int(
        lambda sample: sample.mean() / sample.std(), 4000, method="percentile"
    )
    found = interval(np.c_[returns, returns**2], lambda m: m[:, 0] / np.sqrt(m[:, 1] - m[:, 0] ** 2))
    assert found == pytest.approx(wanted.ravel(), abs=0.02)


def test_undefined_resamples_widen_the_interval_until_it_is_undefined():
    def undefined(count):
        return lambda means: np.where(np.arange(len(means)) < count, NAN, means[:, 0])

    values = persistent(100)
    (low, high), (lower, higher) = interval(values, undefined(0)), interval(values, undefined(100))
    assert lower < low < high < higher
    assert interval(values, undefined(251)) is None
    assert interval(np.zeros(12), lambda means: 1 / means[:, 0]) is None


def test_too_few_periods_or_no_variation_give_no_interval():
    assert interval(persistent(9), first_column) is None
    assert interval(persistent(10), first_column) is not None
    assert interval(np.full(12, 0.1), first_column) is None


@pytest.mark.parametrize("dates", [12, 36, 120])
def test_interval_of_a_mean_covers_it_about_as_often_as_it_says(dates):
    samples = np.random.default_rng(0).normal(size=(600, dates))
    low, high = np.array([interval(sample, first_column, draws=1000) for sample in samples]).T
    assert 0.925 < np.mean((low < 0) & (high > 0)) < 0.98


def test_reality_check_agrees_with_arch():
    advantages = np.array([persistent(300, seed) for seed in range(12)]) + 0.1
    check = RealityCheck(np.zeros(300), -advantages.T, block_size=7, reps=3000, studentize=False, seed=0)
    check.compute()
    assert 0.02 < check.pvalues["upper"] < 0.98
    assert reality_check([advantages], 10_000) == near(check.pvalues["upper"], 2300)


def test_reality_check_is_rarely_fooled_by_the_best_of_many_and_finds_real_skill():
    grids = np.random.default_rng(0).normal(size=(200, 30, 200))
    assert np.mean([reality_check([grid], 199) <= 0.05 for grid in grids]) < 0.09
    grids[0, 17] += 0.5
    assert reality_check([grids[0]]) == 1 / 1001


def test_how_settings_are_divided_changes_nothing(monkeypatch):
    advantages = np.random.default_rng(1).integers(-1, 2, (40, 90))
    whole = reality_check([advantages])
    monkeypatch.setattr(bootstrap, "_BATCH_CELLS", 8 * 90)
    assert reality_check(np.split(advantages, [0, 1, 4, 4, 30])) == whole
    assert reality_check([advantages[::-1] * 0.1]) == whole


def test_reality_check_holds_few_settings_at_a_time():
    chunk = np.random.default_rng(0).normal(size=(100, 1000))
    tracemalloc.start()
    p = reality_check(itertools.repeat(chunk, 200), 20)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert p == reality_check([chunk], 20)
    assert peak < 200 * chunk.nbytes / 2


def test_reality_check_without_data_is_undefined():
    for chunks in (
        [],
        [np.empty((0, 12))],
        [np.empty((3, 0))],
        [np.ones((3, 9))],
        [np.array([[1, NAN] * 6])],
    ):
        assert reality_check(chunks) is None
    assert reality_check([np.zeros((3, 12))]) == 1


def test_seeded_results_never_change():
    """Published records are recomputed from these streams, so a change here would fail every one of them."""
    values = (np.arange(3000) ** 2 % 101 - 50.0).reshape(10, 300)
    assert top_k_p_values(values, [3, 10], [2, 2]) == [36168 / 100_001, 25472 / 100_001]
    assert top_k_p_values(values, [200], [0], 1000) == [507 / 1001]
    assert reality_check([values + 1]) == 836 / 1001
    assert interval(values[0], first_column) == pytest.approx(
        (-4.270000000000012, 4.636666666666668), rel=1e-9
    )


def test_a_long_interval_with_fewer_draws_is_close_to_the_full_one():
    values = np.random.default_rng(8).normal(size=(bootstrap.LONG + 1, 1))
    low, high = bootstrap.interval(values, lambda means: means[:, 0], draws=bootstrap.DRAWS)
    quick = bootstrap.interval(values, lambda means: means[:, 0])
    assert quick != (low, high)
    assert np.allclose(quick, (low, high), rtol=0, atol=0.06 * (high - low))
