"""When two sets of figures are the same: counts and text exactly, other numbers to a relative 1e-9."""

import math
from typing import Any

import numpy as np

from registry.data.panel import Bools, Floats

RELATIVE, ABSOLUTE = 1e-9, 1e-12


def same_numbers(ours: Floats, theirs: Floats) -> Bools:
    return np.isclose(ours, theirs, rtol=RELATIVE, atol=ABSOLUTE, equal_nan=True)


def disagreement(stated: Any, found: Any, where: str = "") -> str | None:
    """The first place at which two JSON values differ, with both values, or None."""
    if isinstance(stated, dict) and isinstance(found, dict):
        for key in stated | found:
            place = f"{where}.{key}" if where else key
            if key not in stated or key not in found:
                return f"{place[:200]} is {'not stated' if key in found else 'stated but not found'}"
            if difference := disagreement(stated[key], found[key], place):
                return difference
        return None
    if isinstance(stated, list | tuple) and isinstance(found, list | tuple) and len(stated) == len(found):
        pairs = enumerate(zip(stated, found, strict=True))
        return next(
            filter(None, (disagreement(a, b, f"{where}[{n}]") for n, (a, b) in pairs if a != b)), None
        )
    if stated == found or (_is_real(stated) and _is_real(found) and _is_close(stated, found)):
        return None
    return f"{where[:200]} is stated as {stated!r:.60} but comes out as {found!r:.60}"


def _is_real(value: Any) -> bool:
    return isinstance(value, float) or (type(value) is int and abs(value) < 1e300)


def _is_close(stated: float, found: float) -> bool:
    counts = isinstance(stated, int) and isinstance(found, int)
    return not counts and math.isclose(stated, found, rel_tol=RELATIVE, abs_tol=ABSOLUTE)
