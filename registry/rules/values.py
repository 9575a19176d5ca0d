"""What rules compute with: numbers, where NaN is no value, and truth values. Both are always finite."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from registry.data.panel import Bools, Floats, Ints

TOLERANCE = 1e-10  # numbers this close, relative to their size, are equal


class Truth(NamedTuple):
    """One of two numbers, at a quarter of the size. `true` means nothing where `known` is false."""

    true: Bools
    known: Bools
    levels: tuple[float, float] = (0.0, 1.0)  # what false and true stand for: `1 if x > y else -1` is a Truth


Value = Floats | Truth


def numbers(value: Value) -> Floats:
    if not isinstance(value, Truth):
        return value
    true, present = np.broadcast_arrays(value.true, value.known)
    found = true.astype(np.float64) if value.levels == (0, 1) else np.where(true, *value.levels[::-1])
    np.copyto(found, np.nan, where=~present)
    return found


def known(value: Value) -> Bools:
    return value.known if isinstance(value, Truth) else np.equal(value, value)


def truth(value: Value) -> Truth:
    """With the levels 0 and 1: true is whatever is not zero."""
    if isinstance(value, Truth) and value.levels == (0, 1):
        return value
    return Truth(numbers(value) != 0, known(value))


def each(value: Value, change: Callable[[np.ndarray], np.ndarray]) -> Value:
    """Reshapes or indexes a value of either sort."""
    if isinstance(value, Truth):
        return Truth(change(value.true), change(value.known), value.levels)
    return change(value)


def finite(x: Floats) -> Floats:
    infinite = np.isinf(x)
    return np.where(infinite, np.nan, x) if infinite.any() else x


def slack(x: Floats) -> Floats:
    """How far a number may lie from x and still equal it."""
    return TOLERANCE * np.abs(x)


def subtract(a: Floats, b: Floats) -> Floats:
    difference = a - b
    np.copyto(difference, 0.0, where=np.abs(difference) <= slack(b))
    return difference


def name_order(series: Sequence[str]) -> Ints:
    return np.array(sorted(range(len(series)), key=series.__getitem__), dtype=np.int64)


def ranks(scores: Floats) -> Floats:
    """Along the last axis: 1 is the highest, equal scores share the best of their places, NaN stays NaN."""
    count, missing = scores.shape[-1], np.isnan(scores)
    keys = np.where(missing, np.inf, -scores).reshape(-1, count)  # numpy sorts far slower with NaN
    order = np.argsort(keys)  # how it orders equal scores does not matter
    order += count * np.arange(len(keys))[:, None]
    ordered = scores.take(order)
    equal = np.abs(ordered[:, :-1] - ordered[:, 1:]) <= slack(ordered[:, 1:])
    places = np.tile(np.arange(1.0, count + 1), (len(keys), 1))
    if len(tied := np.flatnonzero(equal.any(axis=1))):
        places[tied, 1:] = np.maximum.accumulate(np.where(equal[tied], 1, places[0, 1:]), axis=1)
    found = np.empty(scores.shape)
    found.reshape(-1)[order] = places
    found[missing] = np.nan
    return found


def untie(shared: Floats, series: Sequence[str]) -> Floats:
    """Ranks in which no two series share a place: the name that sorts first takes the better one."""
    places, ordered = shared.copy(), np.sort(shared)  # which is far quicker than finding the order
    tied = ((ordered != np.arange(1, len(series) + 1)) & known(ordered)).any(axis=-1)
    rows, alphabet = shared[tied], np.argsort(name_order(series))
    order = np.argsort(np.where(np.isnan(rows), np.inf, rows * len(series) + alphabet))
    untied = np.empty(rows.shape)
    np.put_along_axis(untied, order, np.arange(1.0, len(series) + 1), axis=-1)
    places[tied] = np.where(np.isnan(rows), np.nan, untied)
    return places


def _steady(function: np.ufunc) -> Callable[..., Floats]:
    """numpy rounds these differently for scalars and strided arrays, so it always gets a plain long one."""

    def apply(*operands: Floats) -> Floats:
        spread = np.broadcast_arrays(*operands)
        flat = [np.append(operand, 1.0) for operand in spread]
        result: Floats = function(*flat)
        for operand in flat:
            result[np.isnan(operand)] = np.nan  # IEEE has 1 ** NaN and NaN ** 0 equal to 1
        return result[:-1].reshape(spread[0].shape)

    return apply


ARITHMETIC: dict[str, Callable[..., Floats]] = {
    "+": np.add,
    "-": subtract,
    "*": np.multiply,
    "/": np.divide,
    "**": _steady(np.power),
    "log": _steady(np.log),
    "exp": _steady(np.exp),
    "negate": np.negative,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "sign": np.sign,
    "clip": lambda x, low, high: np.minimum(np.maximum(x, low), high),
}
