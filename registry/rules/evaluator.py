"""Computes rules on a panel, for a box of settings at once.

Values have the grid's axes, then rows, then series, and length 1 along whatever they do not depend on.
Callers silence numpy's floating-point warnings: what cannot be computed is no value.
"""

from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import TypeVar, cast

import numpy as np

from registry.data.panel import Bools, Floats, Ints, Panel
from registry.rules import models, rolling
from registry.rules.grid import Box, Grid
from registry.rules.nodes import FITTED, OVER_TIME, Node, number
from registry.rules.values import (
    ARITHMETIC,
    Truth,
    Value,
    each,
    finite,
    known,
    numbers,
    ranks,
    slack,
    subtract,
    truth,
    untie,
)

CACHE_BYTES = 40 << 20
_COMPARISONS = (">", ">=", "<", "<=", "==", "!=")
_JOINS = {"sum": np.add, "mean": np.add, "min": np.minimum, "max": np.maximum}
_Cached = TypeVar("_Cached", bound=Value | Bools)


@dataclass(frozen=True)
class Scope:
    """Which settings and which of the evaluator's rows are wanted, and the coefficients of fitted nodes."""

    box: Box = ()
    rows: range | bytes | None = None  # hashable: evenly spaced, packed, or all
    learned: Mapping[str, models.Coefficients] = field(default_factory=dict)


class Evaluator:
    """Reads rows `start` to `stop` - 1 of a panel. Those outside the panel have no values."""

    def __init__(self, panel: Panel, grid: Grid, start: int, stop: int, *, refitted: bool = False) -> None:
        """With `refitted`, a box may be asked for many times, on other rows each time."""
        self._refitted = refitted
        self._panel, self._grid, self._start, self._length = panel, grid, start, stop - start
        self._axes = (1,) * len(grid.axes)
        self._cache: OrderedDict[object, tuple[Value | Bools, int]] = OrderedDict()
        self._room = max(CACHE_BYTES, 64 * self._length * len(panel.series))

    def scope(self, box: Box, rows: Ints, learned: Mapping[str, models.Coefficients] | None = None) -> Scope:
        """`rows` are the panel's, ascending; there is at least one."""
        own = rows.astype(np.int64) - self._start
        step = int(own[1] - own[0]) if len(own) > 1 else 1
        even = step > 0 and bool((np.diff(own) == step).all())
        return Scope(box, range(own[0], own[-1] + 1, step) if even else own.tobytes(), learned or {})

    def value(self, node: Node, scope: Scope) -> Value:
        return self._shared("value", node, scope, lambda: self._compute(node, scope))

    def numbers(self, node: Node, scope: Scope) -> Floats:
        value = self.value(node, scope)
        if isinstance(value, Truth):
            return self._shared("numbers", node, scope, lambda: numbers(value))
        return value

    def operands(self, node: Node, scope: Scope) -> list[Floats]:
        """What a fitted node learns from and is applied to."""
        args = node.args
        if node.op == "ar":
            order = round(self.numbers(args[1], scope).item())
            args = tuple(Node("lag", args[0], number(rows)) for rows in range(order))
        return [self.numbers(arg, scope) for arg in args]

    def _shared(self, form: str, node: Node, scope: Scope, compute: Callable[[], _Cached]) -> _Cached:
        """Keeps what another box or another fit may need, dropping what has gone unused the longest."""
        axes = self._grid.axes
        again = self._refitted and scope.rows is None
        if node.fitted or (axes and node.parameters >= axes.keys() and not again):
            return compute()
        runs = [run for name, run in zip(axes, scope.box, strict=True) if name in node.parameters]
        key = (form, node.key, scope.rows, *runs)
        if key in self._cache:
            self._cache.move_to_end(key)
            return cast(_Cached, self._cache[key][0])
        value = compute()
        size = 500 + (2 * value.true.nbytes if isinstance(value, Truth) else value.nbytes)
        self._cache[key] = value, size
        self._room -= size
        while self._room < 0:
            self._room += self._cache.popitem(last=False)[1][1]
        return value

    def _compute(self, node: Node, scope: Scope) -> Value:
        op, args = node.op, node.args
        if op in ARITHMETIC:
            return self._arithmetic(node, scope)
        if op in _COMPARISONS:
            return self._compare(node, scope)
        if op in FITTED:
            return finite(models.apply(op, self.operands(node, scope), scope.learned[node.key]))
        if op in OVER_TIME or op in ("column", "row"):
            if scope.rows is None:
                return self._over_time(node, scope) if args else self._leaf(node)
            return each(self.value(node, replace(scope, rows=None)), lambda x: _take(x, scope.rows))
        match op:
            case "number":
                return np.full((*self._axes, 1, 1), node.number)
            case "parameter":
                return self._grid.along(node.names[0], scope.box)
            case "among":
                names = set(node.names)
                listed = np.array([name in names for name in self._panel.series])
                return truth(listed.astype(np.float64).reshape(*self._axes, 1, -1))
            case "known":
                present = reduce(np.logical_and, (known(self.value(arg, scope)) for arg in args))
                return Truth(present, present)
            case "only" | "rank":
                return self._among_eligible(node, scope)
        return self._logic(node, scope)

    def _leaf(self, node: Node) -> Floats:
        start, stop = self._start, self._start + self._length
        if node.op == "row":
            return np.arange(start + 1 + node.number, stop + 1 + node.number, dtype=np.float64).reshape(
                *self._axes, -1, 1
            )
        values = self._panel.columns[node.names[0]][max(start, 0) : max(stop, 0)]
        if len(node.names) > 1:
            series = self._panel.series
            found = node.names[1] in series
            values = values[:, [series.index(node.names[1])]] if found else values[:, :1] * np.nan
        if len(values) < self._length:
            before, inside = min(max(-start, 0), self._length), values
            values = np.full((self._length, inside.shape[1]), np.nan)
            values[before : before + len(inside)] = inside
        return values.reshape(*self._axes, *values.shape)

    def _arithmetic(self, node: Node, scope: Scope) -> Value:
        values, function = [self.value(arg, scope) for arg in node.args], ARITHMETIC[node.op]
        varying = [value for arg, value in zip(node.args, values, strict=True) if not _fixed(arg)]
        if len(varying) == 1 and isinstance(switch := varying[0], Truth):
            levels = function(
                *(np.array(switch.levels) if x is switch else numbers(x).ravel() for x in values)
            )
            if np.isfinite(levels).all():
                return switch._replace(levels=(levels.item(0), levels.item(1)))
        return finite(function(*map(numbers, values)))

    def _compare(self, node: Node, scope: Scope) -> Truth:
        left, right = node.args
        a, b = self.numbers(left, scope), self.numbers(right, scope)
        valid = self._shared("known", left, scope, lambda: known(a))
        valid = valid & self._shared("known", right, scope, lambda: known(b))

        def bound(name: str, move: np.ufunc) -> Floats:
            return self._shared(name, right, scope, lambda: np.asarray(move(b, slack(b))))

        if node.op in (">", "<="):
            return Truth((np.greater if node.op == ">" else np.less_equal)(a, bound("high", np.add)), valid)
        if node.op in ("<", ">="):
            return Truth(
                (np.less if node.op == "<" else np.greater_equal)(a, bound("low", np.subtract)), valid
            )
        apart = (a > bound("high", np.add)) | (a < bound("low", np.subtract))
        return Truth(apart if node.op == "!=" else ~apart, valid)

    def _logic(self, node: Node, scope: Scope) -> Value:
        first = truth(self.value(node.args[0], scope))
        if node.op == "not":
            return Truth(~first.true, first.known)
        if node.op == "if":
            yes, no = (self.numbers(arg, scope) for arg in node.args[1:])
            if all(map(_fixed, node.args[1:])) and np.isfinite([no, yes]).all():
                return first._replace(levels=(no.item(), yes.item()))
            chosen = np.where(first.true, yes, no)
            np.copyto(chosen, np.nan, where=~first.known)
            return chosen
        second = truth(self.value(node.args[1], scope))
        both = first.true & second.true if node.op == "and" else first.true | second.true
        return Truth(both, first.known & second.known)

    def _among_eligible(self, node: Node, scope: Scope) -> Value:
        value, eligible = self.value(node.args[0], scope), truth(self.value(node.args[1], scope))
        allowed = eligible.true & eligible.known
        if node.op == "only" and isinstance(value, Truth):
            return value._replace(known=value.known & allowed)
        masked = np.where(allowed, numbers(value), np.nan)
        if node.op == "only":
            return masked
        series = self._panel.series
        return untie(ranks(np.broadcast_to(masked, (*masked.shape[:-1], len(series)))), series)

    def _over_time(self, node: Node, scope: Scope) -> Floats:
        x, counts = (self.numbers(arg, scope) for arg in node.args)
        x = np.broadcast_to(x, (*x.shape[:-2], self._length, x.shape[-1]))
        if counts.size == 1:
            return self._window(node.op, x, round(counts.item()))
        result = np.empty(np.broadcast_shapes(x.shape, counts.shape))
        x = np.broadcast_to(x, result.shape)
        for place in np.ndindex(counts.shape):
            part = tuple(
                at if size > 1 else slice(None) for at, size in zip(place, counts.shape, strict=True)
            )
            result[part] = self._window(node.op, x[part], round(counts.item(place)))
        return result

    def _window(self, op: str, x: Floats, n: int) -> Floats:
        if op == "lag":
            return rolling.lag(x, n) if n else x
        if op in ("change", "pct_change"):
            before = rolling.lag(x, n)
            return finite(subtract(x, before) if op == "change" else subtract(x, before) / before)
        if op == "ema":
            return finite(rolling.ema(x, n))
        if op == "std":
            return finite(rolling.std(x, n, self._start))
        if op == "zscore":
            return finite(subtract(x, self._window("mean", x, n)) / self._window("std", x, n))
        joined = finite(rolling.rolling(_JOINS[op], x, n, self._start))
        return joined / n if op == "mean" else joined


def _fixed(node: Node) -> bool:
    return node.constant and not node.parameters


def _take(x: np.ndarray, rows: range | bytes | None) -> np.ndarray:
    if isinstance(rows, bytes):
        return x.take(np.frombuffer(rows, dtype=np.int64), axis=-2)
    return x if rows is None else x[..., rows.start : rows.stop : rows.step, :]


@np.errstate(all="ignore")
def constant(node: Node, grid: Grid, box: Box) -> Floats:
    """The value of a node that reads no data, along the axes of the box."""
    nothing = Panel(np.empty(0, dtype=np.int64), ("",), {})
    return Evaluator(nothing, grid, 0, 0).numbers(node, Scope(box))
