"""Whether two datasets hold the same data, under whatever names.

Two runs of values that agree everywhere agree at their last common period, and one of them has no value in
the period after that. So only a value that ends an unbroken run need be looked up in the other dataset, and
only the pairs that match there need be compared in full.
"""

from collections.abc import Iterator

import numpy as np

from registry.data.panel import Floats, Ints, Panel
from registry.data.scale import NOISE, within_noise

FEWEST_DISTINCT = 12
_CELLS = 1 << 18  # compared at a time


def shares_a_column(a: Panel, b: Panel) -> bool:
    """Whether some series in a column of one agrees with one of the other, on all their common periods.

    They must agree within noise and on twelve distinct values at least. The panels have one frequency.
    """
    common, rows_a, rows_b = np.intersect1d(a.periods, b.periods, assume_unique=True, return_indices=True)
    if len(common) < FEWEST_DISTINCT or not a.columns or not b.columns:
        return False
    left, right = _varied(a, rows_a), _varied(b, rows_b)
    telling = _telling(left), _telling(right)
    return any(_any_agree(left, right, *match) for match in _matches_at_ends(*telling)) or any(
        _any_agree(right, left, *match) for match in _matches_at_ends(*telling[::-1])
    )


def _distinct(values: Floats) -> Ints:
    """How many distinct values each series has."""
    rises: Ints = (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0)
    return rises + 1


@np.errstate(over="ignore")
def _varied(panel: Panel, rows: Ints) -> Floats:
    """The series of all columns side by side, less those with too few distinct values to count."""
    parts = (values[rows] for values in panel.columns.values())
    return np.hstack([part.compress(_distinct(part) >= FEWEST_DISTINCT, axis=1) for part in parts])


def _telling(values: Floats) -> Floats:
    """The values less any that fills over a fifth of its series, as zero does in a column of dividends.

    Such values would match nearly every pair. A series has four at most, so of twelve distinct values that
    two series share, some remain on both sides.
    """
    ranked, counts = np.sort(values, axis=0), np.count_nonzero(~np.isnan(values), axis=0)
    telling = values.copy()
    for fifth in range(5):
        same = values == ranked[counts * fifth // 5, np.arange(len(counts))]
        telling[same & (5 * np.count_nonzero(same, axis=0) > counts)] = np.nan
    return telling


def _matches_at_ends(ours: Floats, theirs: Floats) -> Iterator[tuple[int, Ints, Ints]]:
    """Rows, each with pairs of series that are close there, where ours has no value in the next row."""
    ends = ~np.isnan(ours)
    ends[:-1] &= np.isnan(ours[1:])
    batch = max(1, _CELLS // max(1, theirs.shape[1]))
    for row in np.flatnonzero(ends.any(axis=1))[::-1]:
        order = np.argsort(theirs[row])
        ranked, ending = theirs[row, order], np.flatnonzero(ends[row])
        values = ours[row, ending]
        reach = 2 * NOISE * np.abs(values)
        low = np.searchsorted(ranked, values - reach, side="left")
        counts = np.searchsorted(ranked, values + reach, side="right") - low
        matched = np.flatnonzero(counts)
        for start in range(0, len(matched), batch):
            part = matched[start : start + batch]
            sizes = counts[part]
            ranks = np.arange(sizes.sum()) + np.repeat(low[part] - np.cumsum(sizes) + sizes, sizes)
            yield int(row), np.repeat(ending[part], sizes), order[ranks]


@np.errstate(over="ignore")
def _any_agree(ours: Floats, theirs: Floats, row: int, i: Ints, j: Ints) -> bool:
    """Whether any pair (i, j) agrees on every common row, and on enough distinct values.

    Rows are taken in growing blocks, back from `row` and round the end, so that most pairs fall at once.
    """
    done = 0
    while len(i) and done < len(ours):
        size = max(1, min(3 * done + 8, _CELLS // len(i), len(ours) - done))
        block = (row - np.arange(done, done + size))[:, None]
        x, y = ours[block, i], theirs[block, j]
        alive = (within_noise(x, y) | within_noise(y, x) | np.isnan(x) | np.isnan(y)).all(axis=0)
        i, j, done = i[alive], j[alive], done + size
    return any(
        _distinct(ours[~np.isnan(theirs[:, other]), own]) >= FEWEST_DISTINCT
        for own, other in zip(i, j, strict=True)
    )
