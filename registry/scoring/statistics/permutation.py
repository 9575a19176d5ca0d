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
_DRAWS_AT_ONCE = 1 << 17
_PICKS_AT_ONCE = 1 << 17  # keeps the working arrays in the processor's cache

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
    ascending, place = np.unique(sizes, return_inverse=True)
    source = np.random.PCG64(SEED)
    reached = np.zeros(len(sizes), dtype=np.int64)
    for done in range(0, draws, _DRAWS_AT_ONCE):
        totals = np.zeros((len(ascending), min(_DRAWS_AT_ONCE, draws - done)))
        for values in dates:
            _add_random_means(totals, values, ascending.tolist(), source)
        reached += np.count_nonzero(totals[place] >= bars[:, None], axis=1)
    return [
        None if np.isnan(bar) else (1 + int(n)) / (1 + draws) for n, bar in zip(reached, bars, strict=True)
    ]


def _add_random_means(totals: Floats, values: Floats, sizes: list[int], source: np.random.PCG64) -> None:
    """Adds one date to `totals`, which is ascending sizes by draws."""
    sizes = [size for size in sizes if size < len(values)]
    totals[len(sizes) :] += values.mean()
    if not sizes:
        return
    done = 0
    for picked in _picks(values, sizes[-1], totals.shape[1], source):
        width = picked.shape[1]
        running = np.zeros(width)
        for row, (taken, size) in enumerate(zip([0, *sizes], sizes, strict=False)):
            running += picked[taken:size].sum(axis=0)
            totals[row, done : done + width] += running * (1 / size)
        done += width


def _picks(values: Floats, size: int, draws: int, source: np.random.PCG64) -> Iterator[Floats]:
    """Arrays of `size` rows, `draws` columns in all. Each column is drawn without replacement."""
    width = max(_PICKS_AT_ONCE // size, 1)
    for done in range(0, draws, width):
        places = _places(len(values), size, min(width, draws - done), source)
        # Each place counts only the series not yet picked. Stepping over the earlier picks, latest
        # first, turns it into a place among all series.
        for row in reversed(range(size - 1)):
            later = places[row + 1 :]
            later += (later >= places[row]).view(np.uint8)
        yield values.take(places, mode="wrap")


def _places(count: int, size: int, draws: int, source: np.random.PCG64) -> Places:
    """`size` rows by `draws`, where row j is exactly uniform on 0..count-j-1."""
    word = np.dtype("<u2" if count <= 1024 else "<u4")
    places = np.empty((size, draws), dtype=np.min_scalar_type(count - 1))
    for row in range(size):
        # Each place owns an equal share of the words. The few words left over are passed by.
        share = np.iinfo(word).max // (count - row)
        words = source.random_raw(draws * word.itemsize // 8 + 1).astype("<u8", copy=False).view(word)
        found = words[:draws] // share
        again = np.flatnonzero(found >= count - row)
        while len(again):
            found[again] = source.random_raw(len(again)).astype(word) // share
            again = again[found[again] >= count - row]
        places[row] = found
    return places
