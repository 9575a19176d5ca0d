"""The e-process behind the verdict: a test that may be read after every call.

Nine gamblers each stake a fixed share of their wealth on every score, and the e-value is their average
wealth. If no score is expected to be positive, given the past, then by Ville's inequality the chance that
it ever reaches `BAR` is at most 1 / `BAR`.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from registry.data.panel import Floats

BAR = 20
STAKES = np.arange(1, 10) / 10
CAP = 1e300


def e_values(scores: ArrayLike) -> Floats:
    """The e-value after each score. Scores are finite and at least -1; before the first, the e-value is 1.

    Wealth is accumulated in logarithms and only what is returned is capped, so a record that passes `CAP`,
    or sinks below the smallest float, comes back exactly as far as it should.
    """
    sample = np.asarray(scores, dtype=np.float64)
    if not (np.isfinite(sample) & (sample >= -1)).all():
        raise ValueError("the e-process is valid only for finite scores of at least -1")
    wealth = np.cumsum(np.log1p(np.multiply.outer(STAKES, sample)), axis=-1)
    average: Floats = np.exp(np.minimum(wealth, math.log(CAP * 2 * len(STAKES)))).mean(axis=0)
    return np.minimum(average, CAP)
