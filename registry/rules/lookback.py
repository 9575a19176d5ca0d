"""How far back a rule reads, which follows from its operators and the setting alone."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from registry.data.panel import Floats
from registry.errors import InputError
from registry.rules.evaluator import constant
from registry.rules.grid import Box, Grid
from registry.rules.nodes import OVER_TIME, Node
from registry.rules.parser import MAX_REGRESSORS
from registry.rules.values import TOLERANCE

MAX_WINDOW = 100_000
_COUNTED = (*OVER_TIME, "ar")


class Reach(NamedTuple):
    """The rows of a column that a call reads, counted back from its origin. None is without bound."""

    nearest: int
    farthest: int | None


def check_arguments(node: Node, grid: Grid, key: str) -> None:
    """Raises InputError unless every window, lag, order and share is in range under every setting."""
    checked = set()
    for found in node.find(*_COUNTED, "winsorize"):
        if (found.op, found.args[1].key) in checked:
            continue
        checked.add((found.op, found.args[1].key))
        given = constant(found.args[1], grid, grid.whole)
        if found.op == "winsorize":
            good, wanted = (given >= 0) & (given < 0.5), "a share from 0 to below 0.5"
        else:
            least, most = (1, MAX_REGRESSORS) if found.op == "ar" else (OVER_TIME[found.op], MAX_WINDOW)
            whole = np.round(given)
            good = (np.abs(given - whole) <= TOLERANCE * whole) & (whole >= least) & (whole <= most)
            wanted = f"a whole number from {least} to {most:,}"
        if not good.all():
            bad = given[~good][0]
            advice = "A rule cannot read later periods." if bad < 0 and found.op in OVER_TIME else None
            if found.op in ("min", "max"):
                advice = "It works over time; to bound a value, use `clip(x, low, high)`."
            raise InputError(f"`{key}` gives `{found.op}` {bad:g}, but it needs {wanted}.", advice)


def look_back(node: Node, grid: Grid, box: Box) -> Floats:
    """For each setting, the rows before the current one that a value needs. An `ema` counts as n rows."""
    deepest = np.zeros((1,) * (len(box) + 2))
    for arg in node.args:
        deepest = np.maximum(deepest, look_back(arg, grid, box))
    return deepest + _own_rows(node, grid, box) if node.op in _COUNTED else deepest


def first_row(node: Node, grid: Grid, box: Box, row: int) -> int:
    """The earliest row that the values from `row` on depend on."""
    return min(row, 0) if node.find("ema") else max(row - int(look_back(node, grid, box).max()), min(row, 0))


def reach(node: Node, grid: Grid, box: Box, delay: int) -> dict[str, Reach]:
    """For a box of one setting, and each column that the rule reads."""
    if node.op == "column":
        return {node.names[0]: Reach(delay, delay)}
    found = widest(*(reach(arg, grid, box, delay) for arg in node.args))
    if node.op not in _COUNTED:
        return found
    rows = int(_own_rows(node, grid, box).item())
    return {
        column: Reach(
            nearest + rows * (node.op == "lag"),
            None if farthest is None or node.op == "ema" else farthest + rows,
        )
        for column, (nearest, farthest) in found.items()
    }


def widest(*reaches: Mapping[str, Reach]) -> dict[str, Reach]:
    found: dict[str, Reach] = {}
    for one in reaches:
        for column, (nearest, farthest) in one.items():
            near, far = found.get(column, (nearest, farthest))
            found[column] = Reach(
                min(near, nearest), None if far is None or farthest is None else max(far, farthest)
            )
    return found


def _own_rows(node: Node, grid: Grid, box: Box) -> Floats:
    count = np.round(constant(node.args[1], grid, box))
    return count if node.op in ("lag", "change", "pct_change") else count - 1
