"""Tests on counts of up and down calls. They hold at a fixed sample size only."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from registry.data.panel import Floats
from registry.scoring.statistics.distributions import normal_tail

LEVEL = 0.05


class PesaranTimmermann(NamedTuple):
    statistic: float
    p: float


def upper_tail(hits: int, n: int) -> float:
    """P(Binomial(n, 1/2) >= hits), to a relative 1e-12. With no calls it is 1."""
    return _tail_at(hits, *_coin_tails(n))


def hits_needed(n: int) -> int | None:
    """The fewest hits of `n` that beat a coin at 5%, or None where even `n` hits would not."""
    least, tails = _coin_tails(n)
    needed = least + int(np.count_nonzero(tails > LEVEL))
    return needed if needed <= n else None


def fisher_exact(table: Sequence[Sequence[int]]) -> float:
    """The one-sided p-value of [[up and rose, up and fell], [down and rose, down and fell]].

    It is the chance, given the margins, of at least as many hits: 1 where a margin is empty.
    """
    (a, b), (c, d) = ((int(cell) for cell in row) for row in table)
    ups, rises, n = a + b, a + c, a + b + c + d
    least, tails = _tails(
        lambda k: (ups - k) * (rises - k) / ((k + 1) * (n - ups - rises + k + 1)),
        low=max(0, ups + rises - n),
        mode=(ups + 1) * (rises + 1) // (n + 2),
        high=min(ups, rises),
    )
    return _tail_at(a, least, tails)


def pesaran_timmermann(calls: ArrayLike, outcomes: ArrayLike) -> PesaranTimmermann | None:
    """sqrt(n) times the correlation of `calls > 0` and `outcomes > 0`, with its upper normal tail.

    None where either never varies.
    """
    up, rose = np.asarray(calls) > 0, np.asarray(outcomes) > 0
    n, ups, rises, both = up.size, int(up.sum()), int(rose.sum()), int((up & rose).sum())
    spread = ups * (n - ups) * rises * (n - rises)
    if not spread:
        return None
    statistic = (n * both - ups * rises) * math.sqrt(n / spread)
    return PesaranTimmermann(statistic, normal_tail(statistic))


def _coin_tails(n: int) -> tuple[int, Floats]:
    return _tails(lambda k: (n - k) / (k + 1), low=0, mode=n // 2, high=n)


def _tails(ratio: Callable[[Floats], Floats], *, low: int, mode: int, high: int) -> tuple[int, Floats]:
    """A count and the upper tails from it on, for a law on low..high with P(k + 1) / P(k) = ratio(k).

    Probabilities are built outwards from the mode, so nothing overflows or cancels. By Hoeffding's
    inequality, what lies beyond `reach` is too small for a float.
    """
    reach = 20 * math.isqrt(high - low) + 20
    low, high = max(low, mode - reach), min(high, mode + reach)
    above = np.cumprod(ratio(np.arange(mode, high, dtype=np.float64)))
    below = np.cumprod(1 / ratio(np.arange(mode - 1, low - 1, -1, dtype=np.float64)))
    tails = np.cumsum(np.concatenate([above[::-1], [1.0], below]))[::-1]
    return low, tails / tails[0]


def _tail_at(count: int, least: int, tails: Floats) -> float:
    return float(tails[max(count - least, 0)]) if count - least < len(tails) else 0.0
