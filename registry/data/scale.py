"""When two values are the same, and when two runs of values are the same on another scale.

A rescaling rewrites values that nobody showed us, so doubt is settled against it: what a level shift or
chance would explain as well is no rescaling.
"""

import math

import numpy as np

from registry.data.panel import Bools, Floats

NOISE = 1e-6
FEWEST = 3  # values that must differ by one factor
SIX_DIGITS = 1e-5  # how far apart two values can be pushed by printing each to six significant digits
ODDS = 1_000  # against unrelated revisions fitting one factor by chance


@np.errstate(over="ignore", invalid="ignore")
def within_noise(logged: Floats, other: Floats) -> Bools:
    """Where `other` is within a relative 1e-6 of `logged`. A gap agrees with nothing."""
    return np.abs(other - logged) <= NOISE * np.abs(logged)


@np.errstate(over="ignore", invalid="ignore")
def printed_unit(values: Floats) -> float:
    """The step of the last decimal that these values need, such as 0.01; past twelve decimals, 0."""
    for decimals in range(13):
        # The first few values rule most steps out at a glance.
        if all(within_noise(part, part.round(decimals)).all() for part in (values[:16], values)):
            return 10.0**-decimals
    return 0.0


@np.errstate(all="ignore")
def common_factor(old: Floats, new: Floats) -> float | None:
    """The positive factor that turns all of `old` into `new`, if there is one that nothing else explains.

    Neither array has gaps. The fit may be exact, or as close as the printed decimals allow.
    """
    if (np.sign(old) * np.sign(new) < 0).any():
        return None
    factor = float(np.abs(new).sum() / np.abs(old).sum())
    if not 0 < factor < math.inf or np.count_nonzero(old) < FEWEST:
        return None
    # A level shift moves every value by the same amount; so does any change to a constant series.
    unevenness = float(np.ptp(new - old))
    if unevenness <= 2 * NOISE * np.abs(new).max():
        return None
    if within_noise(old * factor, new).all() and len(np.unique(old[old != 0])) >= FEWEST:
        return factor
    return _rounded_factor(np.abs(old), np.abs(new), factor, unevenness)


def _rounded_factor(old: Floats, new: Floats, estimate: float, unevenness: float) -> float | None:
    """The factor nearest to `estimate` that fits every pair of magnitudes, given their rounding."""
    new_unit = printed_unit(new)
    # An earlier rescaling hides the decimals that the logged values were printed with.
    old_unit = max(printed_unit(old), new_unit)
    new_error, old_error = new_unit / 2 + SIX_DIGITS * new, old_unit / 2
    lowest = ((new - new_error) / (old + old_error)).max()
    highest = ((new + new_error) / np.maximum(old - old_error, 0)).min()
    if not lowest <= highest:
        return None
    factor = float(np.clip(estimate, lowest, highest))
    # Rounding alone makes a level shift uneven by one step, so the factor must account for more than that.
    if unevenness < 1.5 * old_unit or abs(factor - 1) * np.ptp(old) < old_unit:
        return None
    # A revision that is k times its rounding error fits a given factor once in k. Repeated values add
    # nothing, and one value is spent on finding the factor.
    distinct = np.unique(old, return_index=True)[1]
    surprise = np.log(np.maximum(np.abs(new - old) / (new_error + factor * old_error), 1))[distinct]
    return factor if surprise.sum() - surprise.max() >= math.log(ODDS) else None
