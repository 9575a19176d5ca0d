"""Fixed-sample tests of whether a mean is above zero, and Holm's correction for making several."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from registry.data.panel import Floats
from registry.scoring.statistics.distributions import normal_tail, student_tail
from registry.scoring.statistics.spread import TOLERANCE, centred


class DieboldMariano(NamedTuple):
    statistic: float
    p: float  # two-sided
    p_greater: float  # one-sided: small where the mean difference is above zero


class NeweyWest(NamedTuple):
    mean: float
    lags: int
    t: float
    p: float  # one-sided: small where the mean is above zero


def diebold_mariano(differences: ArrayLike, horizon: int = 1) -> DieboldMariano | None:
    """Tests loss differences, with the Harvey-Leybourne-Newbold factor and Student's t on n - 1 degrees.

    `horizon` - 1 autocovariances enter unweighted. None where the differences do not vary, number no more
    than `horizon`, or give a variance that is not positive.
    """
    sample = centred(differences)
    if sample is None or len(sample[1]) <= horizon:
        return None
    mean, deviations, _ = sample
    n = len(deviations)
    error = _standard_error(deviations, [1.0] * (horizon - 1))
    if error is None:
        return None
    statistic = mean / error * math.sqrt((n - horizon) * (n - horizon + 1)) / n
    return DieboldMariano(statistic, 2 * student_tail(abs(statistic), n - 1), student_tail(statistic, n - 1))


def newey_west(values: ArrayLike, lags: int | None = None) -> NeweyWest | None:
    """The mean's t with Bartlett weights and no small-sample factor, and its upper normal tail.

    `lags` defaults to floor(4 (n / 100)^(2/9)). None where the values do not vary.
    """
    sample = centred(values)
    if sample is None:
        return None
    mean, deviations, unit = sample
    n = len(deviations)
    if lags is None:
        lags = int(4 * (n / 100) ** (2 / 9) + TOLERANCE)  # n = 51,200 gives 16 exactly, on any machine
    error = _standard_error(deviations, [1 - lag / (lags + 1) for lag in range(1, min(lags + 1, n))])
    if error is None:
        return None
    return NeweyWest(mean * unit, lags, mean / error, normal_tail(mean / error))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's adjusted p-values, in the order given. A None stays None and is not counted as a test."""
    ranked = sorted((p, place) for place, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    floor = 0.0
    for rank, (p, place) in enumerate(ranked):
        adjusted[place] = floor = min(1.0, max(floor, (len(ranked) - rank) * p))
    return adjusted


def _standard_error(deviations: Floats, weights: Sequence[float]) -> float | None:
    """Of the mean, with `weights` on the autocovariances at lags 1, 2, ..., each with divisor n."""
    squares = total = float(np.square(deviations).sum())
    for lag, weight in enumerate(weights, 1):
        total += 2 * weight * float((deviations[lag:] * deviations[:-lag]).sum())
    return math.sqrt(total) / len(deviations) if total > TOLERANCE * squares else None
