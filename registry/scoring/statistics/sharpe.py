"""Figures of a series of simple returns, as fractions and without gaps.

Sharpe ratios are per period: multiply by the square root of the periods in a year to annualise one. The
probabilistic and deflated ratios and the minimum track record are Bailey and Lopez de Prado's.
"""

import math
import sys
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from registry.data.panel import Floats
from registry.scoring.statistics.distributions import normal_bar, normal_tail
from registry.scoring.statistics.spread import TOLERANCE, centred


class Moments(NamedTuple):
    n: int
    sharpe: float  # the mean over the standard deviation with divisor n - 1
    skew: float  # plain moments, with no correction for bias
    kurtosis: float  # raw: 3 for a normal distribution


def moments(returns: ArrayLike) -> Moments | None:
    """None where there are fewer than two returns, or they do not vary."""
    sample = centred(returns)
    if sample is None:
        return None
    mean, deviations, _ = sample
    n, squares = len(deviations), deviations * deviations
    variance = float(squares.mean())
    return Moments(
        n,
        mean / math.sqrt(variance * n / (n - 1)),
        float((squares * deviations).mean()) / variance**1.5,
        float((squares * squares).mean()) / variance**2,
    )


def sharpe(returns: ArrayLike, periods_per_year: float = 1) -> float | None:
    """The Sharpe ratio: per period, or annualised where `periods_per_year` is given."""
    found = moments(returns)
    return None if found is None else found.sharpe * math.sqrt(periods_per_year)


def probabilistic_sharpe(sample: Moments | None, benchmark: float = 0.0) -> float | None:
    """The confidence that the true Sharpe ratio is above `benchmark`, allowing for skew and fat tails."""
    if sample is None or (spread := _spread(sample)) is None:
        return None
    return normal_tail((benchmark - sample.sharpe) * math.sqrt(sample.n - 1) / spread)


def expected_best_sharpe(trials: int, variance: float) -> float:
    """What the best of `trials` independent settings without skill shows, given their ratios' variance."""
    if trials <= 1:
        return 0.0
    weight = np.euler_gamma
    best = (1 - weight) * normal_bar(1 / trials) + weight * normal_bar(1 / (trials * math.e))
    return math.sqrt(variance) * best


def deflated_sharpe(sample: Moments | None, trials: int, variance: float | None = None) -> float | None:
    """The probabilistic Sharpe ratio against `expected_best_sharpe`; with one trial, against zero.

    `variance` is that of the trials' per-period Sharpe ratios. Where it is not known, it is 1 / (n - 1),
    which is what chance alone gives.
    """
    if sample is None:
        return None
    variance = 1 / (sample.n - 1) if variance is None else variance
    return probabilistic_sharpe(sample, expected_best_sharpe(trials, variance))


def minimum_track_record(
    sample: Moments | None, benchmark: float = 0.0, confidence: float = 0.95
) -> float | None:
    """The periods after which the probabilistic Sharpe ratio would reach `confidence`, not rounded.

    None where the ratio is not above `benchmark`, since no record would then be long enough.
    """
    if sample is None or sample.sharpe - benchmark <= TOLERANCE or (spread := _spread(sample)) is None:
        return None
    return 1 + (spread * normal_bar(1 - confidence) / (sample.sharpe - benchmark)) ** 2


def cagr(returns: ArrayLike, periods_per_year: float) -> float | None:
    """product(1 + r)^(periods_per_year / n) - 1. It is -1 after ruin, and None where no float holds it."""
    wealth = _log_wealth(returns)
    if wealth is None:
        return None
    growth = float(wealth[-1]) * periods_per_year / len(wealth)
    return math.expm1(growth) if growth < math.log(sys.float_info.max) else None


def max_drawdown(returns: ArrayLike) -> float | None:
    """The deepest fall from a peak, from 0 down to -1 (ruin). Wealth starts at 1, which counts as a peak."""
    wealth = _log_wealth(returns)
    if wealth is None:
        return None
    peaks = np.maximum.accumulate(np.maximum(wealth, 0))
    return math.expm1(float((wealth - peaks).min()))


def _log_wealth(returns: ArrayLike) -> Floats | None:
    """After a loss of everything or more it stays at minus infinity: two such losses are no recovery."""
    sample = np.asarray(returns, dtype=np.float64)
    if not sample.size or not np.isfinite(sample).all():
        return None
    with np.errstate(divide="ignore"):
        return np.cumsum(np.log1p(np.maximum(sample, -1)))


def _spread(sample: Moments) -> float | None:
    """sqrt(n - 1) times the standard error of the Sharpe ratio."""
    variance = 1 - sample.skew * sample.sharpe + (sample.kurtosis - 1) / 4 * sample.sharpe**2
    return math.sqrt(variance) if variance > TOLERANCE else None
