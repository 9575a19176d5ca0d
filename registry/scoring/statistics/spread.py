"""Deviations from the mean, for the statistics that divide by a sample's spread."""

import math

import numpy as np
from numpy.typing import ArrayLike

from registry.data.panel import Floats

TOLERANCE = 1e-10  # numbers this close, relative to their size, differ by rounding alone


def centred(values: ArrayLike) -> tuple[float, Floats, float] | None:
    """The mean and the deviations from it, in a unit in which no power of them overflows, and that unit.

    None with fewer than two values, with one that is not finite, or where all are equal but for rounding.
    """
    sample = np.asarray(values, dtype=np.float64)
    largest = float(np.abs(sample).max(initial=0))
    if sample.size < 2 or not 0 < largest < math.inf:
        return None
    unit = math.ldexp(0.5, math.frexp(largest)[1])  # a power of two, so dividing rounds nothing
    sample = sample / unit
    if np.ptp(sample) <= TOLERANCE * (largest / unit):
        return None
    mean = float(sample.mean())
    return mean, sample - mean, unit
