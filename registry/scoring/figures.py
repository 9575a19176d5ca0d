"""Figures on their way to JSON, where whatever is undefined is None."""

import math
from typing import Any

import numpy as np

from registry.data.panel import Floats


def figure(value: Any) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


def average(values: Floats) -> float | None:
    """The mean of the values that there are."""
    present = values[~np.isnan(values)]
    return figure(present.mean()) if present.size else None


def by_date(values: Floats) -> Floats:
    """Each row's mean over the series that have a value, and NaN where none has."""
    means: Floats = np.nansum(values, axis=-1) / (~np.isnan(values)).sum(axis=-1)
    return means


def across(cells: Floats) -> Floats:
    """Sums over the series. numpy is slow to sum along an axis of length 1."""
    return cells[..., 0] if cells.shape[-1] == 1 else np.asarray(np.einsum("...s->...", cells))
