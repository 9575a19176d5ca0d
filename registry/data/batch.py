"""One append's observations as bytes: a little-endian blob for the periods, the series and each column."""

from collections.abc import Mapping, Sequence

import numpy as np

from registry.data.panel import UNNAMED, Observations

PERIODS, SERIES, VALUES, FACTORS = "periods", "series", "values/", "factors/"


def encode_batch(
    rows: Observations, factors: Mapping[str, Mapping[str, float]], known: Sequence[str]
) -> tuple[dict[str, bytes], list[str]]:
    """The blobs by role, and the series that are new. A series is numbered by when it was first seen."""
    numbers = {name: number for number, name in enumerate(known)}
    new = [name for name in rows.names if name not in numbers]
    numbers |= {name: number for number, name in enumerate(new, len(known))}
    blobs = {PERIODS: rows.periods.astype("<i4", copy=False).tobytes()}
    if tuple(numbers) != UNNAMED:
        blobs[SERIES] = np.array([numbers[name] for name in rows.names], "<i4")[rows.series].tobytes()
    for column, values in rows.columns.items():
        blobs[VALUES + column] = values.astype("<f8", copy=False).tobytes()
    for column, by_series in factors.items():
        blobs[FACTORS + column] = np.array([by_series.get(name, 1.0) for name in numbers], "<f8").tobytes()
    return blobs, new


def column_of(role: str) -> str | None:
    """The column whose values a blob gives away, if any."""
    return role.partition("/")[2] if role.startswith((VALUES, FACTORS)) else None
