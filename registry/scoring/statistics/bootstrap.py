"""The stationary bootstrap of Politis and Romano, and White's Reality Check on it.

A resample joins blocks that start anywhere, wrap around the end and have geometric lengths. It is never
built: a block's sum is the difference of two prefix sums. The blocks depend only on the number of periods
and the block length, so every column and every setting meets the same resamples.
"""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from registry.data.panel import Floats, Ints
from registry.scoring.statistics.spread import TOLERANCE

SEED = 2
DRAWS = 10_000
CHECK_DRAWS = 1_000
MIN_PERIODS = 10  # resamples of fewer understate the uncertainty too much to be shown
_BLOCKS_AT_ONCE = 1 << 14  # keeps the working arrays in the processor's cache
_CELLS_AT_ONCE = 1 << 20
_BATCH_CELLS = 1 << 21


def default_block_length(n: int) -> int:
    """The mean length of a block: the cube root of the number of periods, rounded."""
    return max(1, round(math.cbrt(n)))


def resampled_means(columns: Floats, draws: int = DRAWS, block_length: float | None = None) -> Floats:
    """Draws by k: the means of the columns of a finite array of n periods by k, in each resample."""
    n, k = columns.shape
    means = columns.mean(axis=0)
    prefixes = np.tile(_prefix_sums(columns.T), 2)  # twice over, for the blocks that wrap
    sums = np.empty((draws, k))
    done = 0
    for starts, ends in _blocks(n, draws, block_length, _BLOCKS_AT_ONCE):
        for column, prefix in enumerate(prefixes):
            blocks = prefix.take(ends, mode="wrap")
            blocks -= prefix.take(starts, mode="wrap")
            sums[done : done + len(starts), column] = blocks.sum(axis=1)
        done += len(starts)
    resampled: Floats = means + sums / n
    return resampled


def interval(
    columns: Floats,
    statistic: Callable[[Floats], Floats],
    *,
    level: float = 0.95,
    draws: int = DRAWS,
    block_length: float | None = None,
) -> tuple[float, float] | None:
    """The percentile interval of a function of the means of `columns`, which is n periods by k.

    `statistic` takes the resampled means, draws by k, and gives a figure for each draw. A figure that is not
    finite is counted against both ends. None where that leaves an end open, with fewer than `MIN_PERIODS`,
    or where the resamples agree: twelve hits of twelve do not make a hit rate certain.
    """
    if len(columns) < MIN_PERIODS:
        return None
    with np.errstate(all="ignore"):
        figures = statistic(resampled_means(columns.reshape(len(columns), -1), draws, block_length))
    defined = np.sort(figures[np.isfinite(figures)])
    outside = int(draws * (1 - level) / 2 + TOLERANCE) - (draws - len(defined))
    if outside < 0:
        return None
    low, high = float(defined[outside]), float(defined[-1 - outside])
    return None if math.isclose(low, high, rel_tol=TOLERANCE) else (low, high)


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
    resampled = np.full(draws, -math.inf)
    for batch in _batches(advantages):
        n = batch.shape[1]
        if n < MIN_PERIODS or not np.isfinite(batch).all():
            return None
        best, largest = max(best, batch.mean(axis=1).max()), max(largest, batch.max(), -batch.min())
        prefixes = _prefix_sums(batch)
        sums = [(edges @ prefixes.T).max(axis=1) for edges in _edges(n, draws, block_length)]
        np.maximum(resampled, np.concatenate(sums) / n, out=resampled)
    if best == -math.inf:
        return None
    return (1 + int(np.count_nonzero(resampled >= best - TOLERANCE * largest))) / (1 + draws)


def _prefix_sums(rows: Floats) -> Floats:
    """Sums of the deviations before each period. A whole lap sums to zero, so period n is period 0 again."""
    sums = np.zeros(rows.shape)
    np.subtract(rows[:, :-1], rows.mean(axis=1, keepdims=True), out=sums[:, 1:])
    return np.cumsum(sums, axis=1, out=sums)


def _batches(chunks: Iterable[Floats]) -> Iterator[Floats]:
    """The same rows, gathered or divided into one reused array, large enough to repay drawing the blocks."""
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


def _edges(n: int, draws: int, block_length: float | None) -> Iterator[Floats]:
    """Draws by n, in one reused array: the blocks that end at each period less those that start there.

    One matrix product with the prefix sums then gives every setting's sum in every resample.
    """
    cells = np.empty(max(_CELLS_AT_ONCE, n))
    for starts, ends in _blocks(n, draws, block_length, 8 * _BLOCKS_AT_ONCE):
        rows = np.arange(len(starts))[:, None] * n
        ends -= n * (ends >= n)
        edges = cells[: len(starts) * n]
        edges.fill(0)
        np.add.at(edges, (rows + ends).ravel(), 1.0)
        np.add.at(edges, (rows + starts).ravel(), -1.0)
        yield edges.reshape(-1, n)


def _blocks(n: int, draws: int, block_length: float | None, at_once: int) -> Iterator[tuple[Ints, Ints]]:
    """Draws by blocks: each block's first period, below n, and the one after its last, below 2n.

    A draw's lengths sum to n; the blocks that it does not need are empty. One random word makes a block: 32
    bits place it, and 16 choose its length from that many quantiles of the geometric distribution.
    """
    mean = default_block_length(n) if block_length is None else block_length
    longer = np.cumprod(np.full(min(n, math.ceil(12 * mean)), 1 - 1 / mean))  # P(length > 1), P(> 2), ...
    quantiles = 1 + np.searchsorted(-longer, -(np.arange(1 << 16) + 0.5) / (1 << 16))
    width = min(n, math.ceil(n / mean + 5 * math.sqrt(n / mean * (1 - 1 / mean))) + 5)
    step = max(min(at_once // width, _CELLS_AT_ONCE // n), 1)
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
