"""The stationary bootstrap of Politis and Romano, and White's Reality Check on it.

A resample joins blocks that start anywhere, wrap around the end and have geometric lengths. It is never
built: a block's sum is the difference of two prefix sums, and many settings' sums are one matrix product with
how often each period was drawn. The blocks depend only on the number of periods and the block length, so
every column and every setting meets the same resamples.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from registry.data.panel import Floats, Ints
from registry.scoring.statistics.distributions import normal_tail, student_bar
from registry.scoring.statistics.spread import TOLERANCE

SEED = 2
DRAWS = 10_000
LONG, LONG_DRAWS = 1_000, 2_000  # every report draws an interval, so one over more periods gets fewer draws
CHECK_DRAWS = 1_000
MIN_PERIODS = 10  # resamples of fewer understate the uncertainty too much to be shown
_BLOCKS_AT_ONCE = 1 << 14  # keeps the working arrays in the processor's cache
_PERIODS_AT_ONCE = 256
_BATCH_CELLS = 1 << 19


def default_block_length(n: int) -> int:
    """The mean length of a block: the cube root of the number of periods, rounded."""
    return max(1, round(math.cbrt(n)))


def resampled_means(columns: Floats, draws: int = DRAWS, block_length: float | None = None) -> Floats:
    """Draws by k: the means of the columns of a finite array of n periods by k, in each resample."""
    n, means = len(columns), columns.mean(axis=0)
    varying = np.flatnonzero((columns != columns[0]).any(axis=0))  # a count of calls seldom does
    prefixes = np.tile(_prefix_sums(columns.T[varying]).T, (2, 1))  # twice over, for the blocks that wrap
    sums = np.zeros((draws, len(means)))
    done = 0
    for starts, ends in _blocks(n, draws, block_length, _BLOCKS_AT_ONCE):
        blocks = prefixes.take(ends, axis=0, mode="clip")
        blocks -= prefixes.take(starts, axis=0, mode="clip")
        sums[done : done + len(starts), varying] = np.ones(starts.shape[1]) @ blocks
        done += len(starts)
    resampled: Floats = means + sums / n
    return resampled


def interval(
    columns: Floats, statistic: Callable[[Floats], Floats], *, draws: int | None = None
) -> tuple[float, float] | None:
    """The 95% expanded percentile interval of a function of the means of `columns`, which is n periods by k.

    `statistic` takes the resampled means, draws by k, and gives a figure for each draw. A figure that is not
    finite is counted against both ends. None where that leaves an end open, with fewer than `MIN_PERIODS`,
    or where the resamples agree: twelve hits of twelve do not make a hit rate certain.
    """
    if len(columns) < MIN_PERIODS:
        return None
    draws = draws or (DRAWS if len(columns) <= LONG else LONG_DRAWS)
    with np.errstate(all="ignore"):
        figures = statistic(resampled_means(columns.reshape(len(columns), -1), draws))
    defined = np.sort(figures[np.isfinite(figures)])
    outside = int(draws * _expanded_tail(len(columns))) - (draws - len(defined))
    if outside < 0:
        return None
    low, high = float(defined[outside]), float(defined[-1 - outside])
    return None if math.isclose(low, high, rel_tol=TOLERANCE) else (low, high)


def _expanded_tail(n: int) -> float:
    """The share of resamples to leave beyond each end, in place of 2.5%.

    Resamples in blocks understate a mean's variance, and that variance is itself estimated from few blocks.
    """
    block = default_block_length(n)
    return normal_tail(student_bar(0.025, n / block - 1) * math.sqrt(n / (n - 2 * block + 1)))


def reality_check(
    advantages: Iterable[Floats], draws: int = CHECK_DRAWS, block_length: float | None = None
) -> float | None:
    """The p-value of "no setting is expected to beat the baseline", allowing for the search among them.

    `advantages` gives arrays of settings by n periods: a setting's gain over the baseline in each. They are
    read once, and how they are divided changes nothing. The p-value is (1 + the resamples whose best
    recentred mean is at least the best observed mean) / (1 + draws). None with no settings, fewer than
    `MIN_PERIODS` or a value that is not finite.
    """
    best, largest = -math.inf, 0.0
    resampled, surplus = np.full(draws, -math.inf), None
    for batch in _batches(advantages):
        n = batch.shape[1]
        if n < MIN_PERIODS or not np.isfinite(batch).all():
            return None
        best, largest = max(best, batch.mean(axis=1).max()), max(largest, batch.max(), -batch.min())
        surplus = _surplus(n, draws, block_length) if surplus is None else surplus
        # Neighbouring settings make the same call in most periods, and those are summed once for all.
        differ = (batch != batch[0]).any(axis=0)
        shared = _product(batch[:1], surplus, np.flatnonzero(~differ & (batch[0] != 0)))[0]
        own = _product(batch, surplus, np.flatnonzero(differ)).max(axis=0)
        np.maximum(resampled, (shared + own) / n, out=resampled)
    if best == -math.inf:
        return None
    return (1 + int(np.count_nonzero(resampled >= best - TOLERANCE * largest))) / (1 + draws)


def _prefix_sums(rows: Floats) -> Floats:
    """Sums of the deviations before each period. A whole lap sums to zero, so period n is period 0 again."""
    sums = np.zeros(rows.shape)
    np.subtract(rows[:, :-1], rows.mean(axis=1, keepdims=True), out=sums[:, 1:])
    return np.cumsum(sums, axis=1, out=sums)


def _batches(chunks: Iterable[Floats]) -> Iterator[Floats]:
    """The same rows, gathered or divided into one reused array, large enough for a quick matrix product."""
    batch, held = np.empty((0, 0)), 0
    for chunk in chunks:
        if not len(batch):
            batch = np.empty((max(_BATCH_CELLS // max(chunk.shape[1], 1), 1), chunk.shape[1]))
        while len(chunk):
            taken = min(len(batch) - held, len(chunk))
            batch[held : held + taken], chunk = chunk[:taken], chunk[taken:]
            held = (held + taken) % len(batch)
            if not held:
                yield batch
    if held:
        yield batch[:held]


def _surplus(n: int, draws: int, block_length: float | None) -> NDArray[np.int8]:
    """Periods by draws: how many times a resample holds each period, less one. That is seldom even ten."""
    steps = np.zeros((n, draws), np.int8)
    done = 0
    for starts, ends in _blocks(n, draws, block_length, _BLOCKS_AT_ONCE):
        own, wrapped = np.arange(done, done + len(starts)), ends >= n
        ends -= n * wrapped
        steps[0, own] = wrapped.sum(axis=1) - 1
        np.add.at(steps.ravel(), (starts * draws + own[:, None]).ravel(), np.int8(1))
        np.add.at(steps.ravel(), (ends * draws + own[:, None]).ravel(), np.int8(-1))
        done += len(starts)
    for before, row in itertools.pairwise(steps):
        row += before
    return steps


def _product(settings: Floats, surplus: NDArray[np.int8], periods: Ints) -> Floats:
    """Settings by draws: what these periods add to a resample's sum, beyond the sample's own."""
    sums = np.zeros((len(settings), surplus.shape[1]))
    for first in range(0, len(periods), _PERIODS_AT_ONCE):
        some = periods[first : first + _PERIODS_AT_ONCE]
        sums += settings.take(some, axis=1) @ surplus[some].astype(np.float64)
    return sums


def _blocks(n: int, draws: int, block_length: float | None, at_once: int) -> Iterator[tuple[Ints, Ints]]:
    """Draws by blocks: each block's first period, below n, and the one after its last, below 2n.

    A draw's lengths sum to n; the blocks that it does not need are empty. One random word makes a block: 32
    bits place it, and 16 choose its length from that many quantiles of the geometric distribution.
    """
    mean = default_block_length(n) if block_length is None else block_length
    longer = np.cumprod(np.full(min(n, math.ceil(12 * mean)), 1 - 1 / mean))  # P(length > 1), P(> 2), ...
    quantiles = 1 + np.searchsorted(-longer, -(np.arange(1 << 16) + 0.5) / (1 << 16))
    width = min(n, math.ceil(n / mean + 5 * math.sqrt(n / mean * (1 - 1 / mean))) + 5)
    step = max(at_once // width, 1)
    source = np.random.PCG64(SEED)
    for done in range(0, draws, step):
        words = source.random_raw((min(step, draws - done), width))
        filled = quantiles.take((words & 0xFFFF).view(np.int64), mode="wrap").cumsum(axis=1)
        np.minimum(filled, n, out=filled)
        filled[:, -1] = n  # fewer than one draw in a million runs out of blocks; its last one is stretched
        words >>= 32
        words *= n
        words >>= 32
        starts = words.view(np.int64)
        ends = starts + filled
        ends[:, 1:] -= filled[:, :-1]
        yield starts, ends
