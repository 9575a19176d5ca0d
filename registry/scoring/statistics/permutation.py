"""The within-date permutation test: how often would picking k series at random have done as well?

Dates and draws are independent, and every ordered choice of series is exactly as likely as any other. The
sizes share their draws: a random top 3 is the start of a random top 10.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from registry.data.panel import Floats
from registry.scoring.statistics.spread import TOLERANCE

SEED = 1
DRAWS = 100_000

# These decide which random word makes which pick: changing one changes published p-values.
_DRAWS_AT_ONCE = 100_000
_WIDTH = 50_000  # draws that are made side by side
_CELLS_AT_ONCE = 1 << 20
_FEW = 128  # up to this size, stepping over earlier picks is quicker than shuffling

Places = NDArray[np.unsignedinteger[Any]]


def top_k_p_values(
    excess: Floats, sizes: Sequence[int], observed: Sequence[float | None] | Floats, draws: int = DRAWS
) -> list[float | None]:
    """For each size, (1 + the draws whose mean is at least the observed one) / (1 + draws).

    `excess` is dates by series, NaN where a series is not ranked. A draw's mean is taken over its picks on
    each date, then over the dates that rank any series; a size above a date's count takes them all. A mean
    that falls short of the observed one by rounding alone counts as reaching it.
    """
    dates = [values for row in excess if len(values := row[~np.isnan(row)])]
    if not dates or np.isinf(excess).any():
        return [None] * len(sizes)
    slack = TOLERANCE * sum(float(np.abs(values).max()) for values in dates)
    bars = np.array(observed, dtype=np.float64) * len(dates) - slack
    bars *= sizes  # the draws are kept as sums
    ascending, place = np.unique(sizes, return_inverse=True)
    source = np.random.PCG64(SEED)
    reached = np.zeros(len(sizes), dtype=np.int64)
    for done in range(0, draws, _DRAWS_AT_ONCE):
        totals = np.zeros((len(ascending), min(_DRAWS_AT_ONCE, draws - done)))
        for values in dates:
            _add_random_sums(totals, values, ascending.tolist(), source)
        reached += np.count_nonzero(totals[place] >= bars[:, None], axis=1)
    return [
        None if np.isnan(bar) else (1 + int(n)) / (1 + draws) for n, bar in zip(reached, bars, strict=True)
    ]


def _add_random_sums(totals: Floats, values: Floats, sizes: list[int], source: np.random.PCG64) -> None:
    """Adds one date to `totals`, which is ascending sizes by draws."""
    rows = {size: row for row, size in enumerate(sizes) if size < len(values)}
    totals[len(rows) :] += values.mean() * np.array(sizes[len(rows) :])[:, None]
    if not rows:
        return
    choose = _by_stepping if max(rows) <= _FEW else _by_shuffling
    done = 0
    for picks in choose(len(values), max(rows), totals.shape[1], source):
        width = picks.shape[1]
        running = values.take(picks[0], mode="clip")
        for size, pick in enumerate(picks, 1):
            if size > 1:
                running += values.take(pick, mode="clip")
            if size in rows:
                totals[rows[size], done : done + width] += running
        done += width


def _by_stepping(count: int, size: int, draws: int, source: np.random.PCG64) -> Iterator[Places]:
    """Arrays of `size` rows, `draws` columns in all. A column holds different places below `count`."""
    for done in range(0, draws, _WIDTH):
        places = _places(count, size, min(_WIDTH, draws - done), source)
        # Each place counts only the series not yet picked. Stepping over the earlier picks, latest
        # first, turns it into a place among all series.
        for row in reversed(range(size - 1)):
            later = places[row + 1 :]
            later += (later >= places[row]).view(np.uint8)
        yield places


def _by_shuffling(count: int, size: int, draws: int, source: np.random.PCG64) -> Iterator[Places]:
    """The same, by the first `size` swaps of a Fisher-Yates shuffle, which may start from any order."""
    width = min(draws, _WIDTH, max(_CELLS_AT_ONCE // count, 128))
    pool = np.repeat(np.arange(count, dtype=np.min_scalar_type(count)), width)
    columns = np.arange(width)
    for done in range(0, draws, width):
        places = _places(count, size, width, source)
        for row, place in enumerate(places):
            chosen = place * np.intp(width) + columns
            last = pool[(count - row - 1) * width : (count - row) * width]
            places[row] = pool[chosen]
            pool[chosen] = last.copy()
            last[:] = places[row]
        yield places[:, : draws - done]


def _places(count: int, size: int, draws: int, source: np.random.PCG64) -> Places:
    """`size` rows by `draws`, where row j is exactly uniform on 0..count-j-1."""
    word = np.dtype("<u2" if count <= 1024 else "<u4")
    bounds = (count - np.arange(size)).astype(word)
    shares = np.iinfo(word).max // bounds
    words = source.random_raw(size * draws * word.itemsize // 8 + 1).astype("<u8", copy=False).view(word)
    places = words[: size * draws].reshape(size, draws)
    places //= shares[:, None]
    # Each place owns an equal share of the words. The few words left over are drawn again.
    again = np.flatnonzero(places >= bounds[:, None])
    while len(again):
        rows = again // draws
        words[again] = source.random_raw(len(again)).astype(word) // shares[rows]
        again = again[words[again] >= bounds[rows]]
    return places.astype(np.min_scalar_type(count))
