"""Operators over time, on arrays whose last two axes are rows and series.

A window's value is computed from that window's rows alone, in an order fixed by their row numbers. So it is
the same, bit for bit, on any prefix or tail of the data; a missing value spoils only the windows that hold
it; and a huge value leaves no rounding behind. Rows are cut into blocks of n, and a window is the end of one
block joined to the start of the next (van Herk, Gil and Werman), which takes constant time a row.
"""

import itertools

import numpy as np

from registry.data.panel import Floats

_WIDE = 128  # from here on, a Python loop over rows beats numpy's strided one


def accumulate(join: np.ufunc, x: Floats) -> Floats:
    """Running results down the rows, strictly in order."""
    if x.shape[-1] < _WIDE and (x.shape[-2] > 8 or x.size < 8 * _WIDE):
        return np.asarray(join.accumulate(x, axis=-2))
    running = x.copy()
    for row in range(1, x.shape[-2]):
        join(running[..., row - 1, :], running[..., row, :], out=running[..., row, :])
    return running


def lag(x: Floats, n: int) -> Floats:
    lagged = np.full(x.shape, np.nan)
    lagged[..., n:, :] = x[..., : max(x.shape[-2] - n, 0), :]
    return lagged


def rolling(join: np.ufunc, x: Floats, n: int, start: int) -> Floats:
    """Sums, minima or maxima of n rows. `start` is the number of the first row."""
    if n > x.shape[-2]:
        return np.full(x.shape, np.nan)
    blocks = _blocks(x, n, start)
    return _rows(_join(join, blocks[..., :-1, :, :], blocks[..., 1:, :, :]), x, start)


def std(x: Floats, n: int, start: int) -> Floats:
    """With divisor n - 1. Values are measured from one that lies in the window, so level costs no digits."""
    if n > x.shape[-2]:
        return np.full(x.shape, np.nan)
    blocks = _blocks(x, n, start)
    anchors = blocks[..., 1:, :1, :]
    earlier, later = blocks[..., :-1, :, :] - anchors, blocks[..., 1:, :, :] - anchors
    sums, squares = _join(np.add, earlier, later), _join(np.add, earlier * earlier, later * later)
    return _rows(np.sqrt(np.maximum(squares - sums * sums / n, 0) / (n - 1)), x, start)


def ema(x: Floats, n: int) -> Floats:
    """e += 2 / (n + 1) * (x - e), from the first value and again after each gap; shown from the nth on."""
    weight, rows = 2 / (n + 1), np.moveaxis(x, -2, 0)
    table = rows.reshape(len(rows), -1)
    smooth = table.copy()
    if table.shape[1] < 32:
        for column in range(table.shape[1]):
            smooth[:, column] = _smoothed(table[:, column].tolist(), weight)
    else:
        for before, row in itertools.pairwise(smooth):
            np.copyto(row, before + weight * (row - before), where=before == before)
    complete = rolling(np.maximum, x, n, 0)
    return np.where(np.isnan(complete), np.nan, np.moveaxis(smooth.reshape(rows.shape), 0, -2))


def _smoothed(values: list[float], weight: float) -> list[float]:
    level = np.nan
    return [level := level + weight * (value - level) if level == level else value for value in values]


def _blocks(x: Floats, n: int, start: int) -> Floats:
    """Blocks by n rows by series, after one block of padding. Blocks begin at multiples of n."""
    *settings, rows, series = x.shape
    before = n + start % n
    count = -(-(before + rows) // n)
    padded = np.full((*settings, count * n, series), np.nan)
    padded[..., before : before + rows, :] = x
    return padded.reshape(*settings, count, n, series)


def _join(join: np.ufunc, earlier: Floats, later: Floats) -> Floats:
    windows = accumulate(join, later)
    ends = accumulate(join, earlier[..., :0:-1, :])[..., ::-1, :]
    join(ends, windows[..., :-1, :], out=windows[..., :-1, :])
    return windows


def _rows(blocks: Floats, like: Floats, start: int) -> Floats:
    *settings, count, n, series = blocks.shape
    return blocks.reshape(*settings, count * n, series)[..., start % n : start % n + like.shape[-2], :]
