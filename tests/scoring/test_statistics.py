"""The closed-form statistics, against hand calculations, published values and independent libraries."""

import json
import math

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.stats.multitest import multipletests

from registry.scoring.statistics import binomial, distributions, means, sharpe
from support import shared

NO_SPREAD = [[], [0.1], [0.0] * 5, [0.1] * 7, [0.1 + 0.2, 0.3, 0.3], [1, math.nan, 2], [1, math.inf, 2]]


def close(value, rel=1e-9):
    return pytest.approx(value, rel=rel, abs=1e-300)


def published(name):
    return json.loads(shared("studies/published.json").read_text())[name]


def persistent(n, seed=0):
    return np.convolve(np.random.default_rng(seed).normal(0.05, 1, n + 2), np.ones(3), "valid")


@pytest.mark.parametrize("n", [*range(40), 101, 1000, 5001])
def test_coin_tail_equals_exact_arithmetic(n):
    ways, total, needed = 1, 0, None
    for hits in range(n, -1, -1):
        total, ways = total + ways, ways * hits // (n - hits + 1)
        if 20 * total <= 2**n:
            needed = hits
        if n < 200 or hits % 25 == 0:
            assert binomial.upper_tail(hits, n) == close(total / 2**n, 1e-12)
    assert binomial.hits_needed(n) == needed
    assert binomial.upper_tail(n + 1, n) == 0


def test_coin_tail_with_millions_of_calls():
    n = 5_000_001
    assert binomial.upper_tail(n // 2 + 1, n) == close(0.5, 1e-12)
    for hits in (0, 2_499_000, 2_502_000, 2_530_000, n):
        assert binomial.upper_tail(hits, n) == close(stats.binom.sf(hits - 1, n, 0.5))
    assert binomial.hits_needed(n) == stats.binom.isf(0.05, n, 0.5) + 1


def test_fisher_agrees_with_scipy():
    random = np.random.default_rng(0)
    for largest in (2, 6, 50, 3000, 1_000_000):
        for _ in range(25):
            table = random.integers(0, largest, (2, 2)) + (largest > 50) * 20 * largest
            wanted = stats.fisher_exact(table, alternative="greater").pvalue
            assert binomial.fisher_exact(table) == close(wanted, 1e-7)


def test_pesaran_timmermann_is_a_scaled_correlation():
    outcomes = persistent(200)
    calls = np.roll(outcomes, 1)
    wanted = math.sqrt(200) * np.corrcoef(calls > 0, outcomes > 0)[0, 1]
    assert binomial.pesaran_timmermann(calls, outcomes) == close((wanted, stats.norm.sf(wanted)))
    assert binomial.pesaran_timmermann(np.ones(200), outcomes) is None
    assert binomial.pesaran_timmermann([], []) is None


@pytest.mark.parametrize("freedom", [1, 2, 3, 10, 35, 199, 200, 5000, 1_000_000])
def test_student_tail_agrees_with_scipy_far_out(freedom):
    for t in [*np.linspace(-6, 6, 97).tolist(), 1e-5, 12, 30, 1e3, 1e20, math.inf]:
        assert distributions.student_tail(t, freedom) == close(stats.t.sf(t, freedom))
    assert distributions.student_bar(0.025, freedom) == close(stats.t.isf(0.025, freedom))


def test_normal_tail_and_its_inverse_agree_with_scipy_far_out():
    for z in (-3, 0.5, 8, 35):
        assert distributions.normal_tail(z) == close(stats.norm.sf(z), 1e-12)
        assert distributions.normal_bar(stats.norm.sf(z)) == close(z)


def test_one_step_diebold_mariano_is_the_t_test():
    values = persistent(60)
    both, greater = (stats.ttest_1samp(values, 0, alternative=side) for side in ("two-sided", "greater"))
    assert means.diebold_mariano(values) == close((both.statistic, both.pvalue, greater.pvalue))


def test_diebold_mariano_over_two_steps_by_hand():
    # Deviations -2, -1, 0, 3: squares sum to 14, neighbours' products to 2.
    wanted = 3 / math.sqrt((14 + 2 * 2) / 16) * math.sqrt((4 + 1 - 4 + 2 / 4) / 4)
    assert means.diebold_mariano([1, 2, 3, 6], 2).statistic == close(wanted)


def test_diebold_mariano_without_a_positive_variance_is_undefined():
    assert means.diebold_mariano([1, -1] * 10, 2) is None
    assert means.diebold_mariano([1, 2, 4], 3) is None


@pytest.mark.parametrize(
    ("n", "lags", "used"), [(20, 0, 0), (100, None, 4), (99, None, 3), (51_200, None, 16)]
)
def test_newey_west_agrees_with_statsmodels(n, lags, used):
    values = persistent(n)
    t = sm.OLS(values, np.ones(n)).fit(cov_type="HAC", cov_kwds={"maxlags": used}).tvalues[0]
    assert means.newey_west(values, lags) == close((values.mean(), used, t, stats.norm.sf(t)))


def test_holm_agrees_with_statsmodels_and_passes_over_undefined_values():
    for p_values in np.random.default_rng(0).uniform(0, 0.6, (4, 8)).round(1):
        assert means.holm(p_values.tolist()) == close(multipletests(p_values, method="holm")[1].tolist())
    assert means.holm([0.04, None, 0.01]) == [0.04, None, 0.02]


def test_moments_agree_with_scipy():
    returns = np.exp(persistent(90)) - 1
    ratio = returns.mean() / returns.std(ddof=1)
    wanted = (90, ratio, stats.skew(returns), stats.kurtosis(returns, fisher=False))
    assert sharpe.moments(returns) == close(wanted)
    assert sharpe.sharpe(returns, 12) == close(ratio * math.sqrt(12))


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_units_change_no_statistic(unit):
    values = persistent(50)
    assert sharpe.moments(values * unit) == close(sharpe.moments(values))
    assert means.diebold_mariano(values * unit) == close(means.diebold_mariano(values))


@pytest.mark.parametrize("values", NO_SPREAD)
def test_figures_that_need_a_spread_are_undefined_without_one(values):
    for figure in (means.diebold_mariano, means.newey_west, sharpe.sharpe, sharpe.moments):
        assert figure(values) is None
    assert sharpe.probabilistic_sharpe(sharpe.moments(values)) is None
    assert sharpe.deflated_sharpe(sharpe.moments(values), 5) is None
    assert sharpe.minimum_track_record(sharpe.moments(values)) is None


def test_deflation_starts_at_the_probabilistic_ratio_and_grows_with_the_trials():
    sample = sharpe.Moments(120, 0.25, -0.5, 4)
    deflated = [sharpe.deflated_sharpe(sample, trials) for trials in (1, 2, 10, 10**6, 10**18)]
    assert deflated[0] == sharpe.probabilistic_sharpe(sample)
    assert (np.diff(deflated) < 0).all()
    paper = sharpe.Moments(1250, 2.5 / math.sqrt(250), -3, 10)
    assert round(sharpe.deflated_sharpe(paper, 100, 0.5 / 250), 4) == 0.9004


def test_minimum_track_record_is_where_the_confidence_is_reached():
    sample = sharpe.Moments(24, 0.2, -1, 6)
    assert sharpe.probabilistic_sharpe(sample._replace(n=sharpe.minimum_track_record(sample))) == close(0.95)
    assert sharpe.minimum_track_record(sample, benchmark=0.2) is None


def test_growth_counts_periods_and_drawdown_counts_the_first_loss():
    assert sharpe.cagr([0.01] * 12, 12) == close(1.01**12 - 1)
    assert sharpe.max_drawdown([-0.1, 0.05]) == close(-0.1)
    assert sharpe.max_drawdown([0.5, -0.2, 0.1, -0.5, 3]) == close(0.8 * 1.1 * 0.5 - 1)
    assert sharpe.max_drawdown([0.1, 0.2]) == 0


@pytest.mark.parametrize("returns", [[0.1, -1, 0.5], [-2, -3, 0.1]])
def test_ruin_is_final(returns):
    assert sharpe.cagr(returns, 12) == sharpe.max_drawdown(returns) == -1


def test_growth_that_is_absent_or_beyond_any_float_is_undefined():
    assert sharpe.cagr([], 12) is sharpe.max_drawdown([]) is sharpe.cagr([1e6], 365) is None
    assert sharpe.max_drawdown([1e6] * 500 + [-0.5]) == close(-0.5)


def test_published_sharpe_figures():
    for case in published("probabilistic_sharpe")["cases"]:
        given = case["inputs"]
        sample = sharpe.Moments(given["n"], given["sharpe"], given["skew"], given["kurtosis"])
        assert sharpe.probabilistic_sharpe(sample) == close(case["computed"]["psr"])
    for case in published("deflated_sharpe")["cases"] + published("minimum_track_record")["cases"]:
        given, wanted = case["inputs"], case["computed"]
        root = math.sqrt(given["periods_per_year"])
        sample = sharpe.Moments(
            given.get("n"), given["annual_sharpe"] / root, given["skew"], given["kurtosis"]
        )
        if "trials" in given:
            variance = given["annual_variance_of_trial_sharpes"] / root**2
            assert sharpe.deflated_sharpe(sample, given["trials"], variance) == close(wanted["dsr"])
        else:
            found = sharpe.minimum_track_record(sample, given["annual_benchmark"] / root)
            assert found == close(wanted["observations"])


def test_published_diebold_mariano_figures():
    source = published("diebold_mariano")
    for case in source["cases"]:
        given, wanted = case["inputs"], case["computed"]
        if given["variance"] == "acf":
            first, second = (np.abs(source["series"][name]) ** given["power"] for name in given["errors"])
            found = means.diebold_mariano(first - second, given["h"])
            assert (found.statistic, found.p) == close((wanted["statistic"], wanted["p"]))


def test_published_direction_mean_and_holm_figures():
    case = published("pesaran_timmermann")["cases"][0]
    found = binomial.pesaran_timmermann(case["inputs"]["forecast"], case["inputs"]["actual"])
    assert found == close((case["computed"]["statistic"], case["computed"]["p"]))
    case = published("newey_west")["cases"][1]
    assert means.newey_west(case["inputs"]["x"], case["inputs"]["lags"]).t == close(case["computed"]["t"])
    case = published("holm")["cases"][0]
    assert means.holm(case["inputs"]["p"]) == close(case["computed"]["adjusted"])
