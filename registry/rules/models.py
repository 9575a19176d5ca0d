"""What the fitted operators learn, and how they apply it. Each series has a fit of its own.

Coefficients are arrays of training sets by series, NaN where there is no fit. A regression keeps its target's
mean, its regressors' means and its slopes, and predicts from deviations, which stays accurate at any level.
Only elementwise arithmetic is used, so a fit does not depend on the batch that it was in or on the machine.
"""

from functools import reduce
from typing import Any

import numpy as np

from registry.data.panel import Bools, Floats
from registry.rules.nodes import REGRESSIONS, Node
from registry.rules.trainings import Moments, Trainings
from registry.rules.values import TOLERANCE, known, slack, subtract

Coefficients = list[Floats]


def learn(op: str, operands: list[Floats], targets: Floats, usable: Bools, sets: Trainings) -> Coefficients:
    """Fits on each set's usable calls. `winsorize` takes one set at a time."""
    usable = reduce(np.logical_and, map(known, operands), usable)
    if op == "winsorize":
        return _quantiles(np.where(usable, operands[0], np.nan)[..., sets.members(0), :], operands[1])
    if op in REGRESSIONS:
        moments = sets.moments([*operands, targets], usable)
        slopes = [row[-1] for row in _swept(moments)[:-1]]
        return [moments.mean(-1), *map(moments.mean, range(len(operands))), *slopes]
    moments = sets.moments(operands, usable)
    if op == "demean":
        return [moments.mean(0)]
    spread = np.sqrt(moments.products[0, 0] / (moments.count - 1))
    return [moments.mean(0), np.where(_varies(moments, 0), spread, np.nan)]


def apply(op: str, operands: list[Floats], coefficients: Coefficients) -> Floats:
    if op == "winsorize":
        return np.minimum(np.maximum(operands[0], coefficients[0]), coefficients[1])
    if op not in REGRESSIONS:
        centred = subtract(operands[0], coefficients[0])
        return centred if op == "demean" else centred / coefficients[1]
    predicted, means, slopes = coefficients[0], coefficients[1:], coefficients[1 + len(operands) :]
    for x, mean, slope in zip(operands, means, slopes, strict=False):
        predicted = predicted + slope * (x - mean)
    return predicted


def describe(
    node: Node, operands: list[Floats], targets: Floats, usable: Bools, sets: Trainings
) -> dict[str, Any]:
    """A fit as people read it: coefficients by name and, for a regression, their `t`, and `r2` and `n`."""
    if node.op not in REGRESSIONS:
        names = ("low", "high") if node.op == "winsorize" else ("mean", "std")
        return dict(zip(names, learn(node.op, operands, targets, usable, sets), strict=False))
    moments = sets.moments([*operands, targets], reduce(np.logical_and, map(known, operands), usable))
    swept, size = _swept(moments), len(operands)
    means, total = [moments.mean(i) for i in range(size)], moments.products[size, size]
    residual = np.where(swept[-1][-1] <= 1e-14 * total, 0, swept[-1][-1])  # what is left is rounding
    variance = residual / (moments.count - size - 1)
    estimates = {"intercept": moments.mean(-1) - sum(swept[i][-1] * means[i] for i in range(size))}
    leverage = sum(means[i] * means[j] * swept[i][j] for i in range(size) for j in range(size))
    factors = {"intercept": 1 / moments.count + leverage}
    for i, name in enumerate(_regressors(node, size)):
        estimates[name], factors[name] = swept[i][-1], swept[i][i]
    t = {name: estimates[name] / np.sqrt(variance * factors[name]) for name in estimates}
    return estimates | {"t": t, "r2": 1 - residual / total, "n": moments.count}


def _regressors(node: Node, size: int) -> list[str]:
    if node.op == "ols":
        taken = ("intercept", "t", "r2", "n", "series", "others")
        return [f"({arg.text})" if arg.text in taken else arg.text for arg in node.args]
    return ["slope"] if node.op == "trend" else [f"ar{lag + 1}" for lag in range(size)]


def _varies(moments: Moments, variable: int) -> Bools:
    return moments.products[variable, variable] > moments.count * slack(moments.mean(variable)) ** 2


def _swept(moments: Moments) -> list[list[Floats]]:
    """Goodnight's sweep of the regressors. NaN where one is constant, or all but a mix of the earlier ones.

    It leaves the inverse of their products, the slopes in the last column and the residual sum of squares in
    the last corner.
    """
    size = len(moments.anchors)
    table = [[moments.products[min(i, j), max(i, j)] for j in range(size)] for i in range(size)]
    for k in range(size - 1):
        sound = (table[k][k] > TOLERANCE * moments.products[k, k]) & _varies(moments, k)
        inverse = 1 / np.where(sound, table[k][k], np.nan)
        table[k] = [inverse if j == k else value * inverse for j, value in enumerate(table[k])]
        for i in set(range(size)) - {k}:
            factor = table[i][k]
            table[i] = [(0 if j == k else value) - factor * table[k][j] for j, value in enumerate(table[i])]
    return table


def _quantiles(values: Floats, share: Floats) -> Coefficients:
    """The quantiles at `share` and 1 - `share`, interpolated linearly."""
    nothing = np.full((*values.shape[:-2], 1, values.shape[-1]), np.nan)
    ordered = np.sort(np.concatenate([values, nothing], axis=-2), axis=-2)
    last = np.maximum(known(ordered).sum(axis=-2, keepdims=True) - 1, 0)
    bounds = []
    for place in (last * share, last * (1 - share)):
        below, above = (
            np.take_along_axis(ordered, near(place).astype(np.int64), -2) for near in (np.floor, np.ceil)
        )
        bounds.append(below + (above - below) * (place - np.floor(place)))
    return bounds
