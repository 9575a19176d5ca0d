"""A rule bound to a panel: its values at origins, fitted on training calls and on nothing else."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from registry.data.panel import Bools, Floats, Ints, Panel
from registry.rules import models
from registry.rules.evaluator import Evaluator
from registry.rules.grid import Box, Grid
from registry.rules.lookback import first_row, look_back
from registry.rules.nodes import FITTED, OVER_TIME, Node, unfitted
from registry.rules.trainings import Trainings
from registry.rules.values import Value, known, numbers

Learned = dict[str, models.Coefficients]  # by the key of each fitted node


@dataclass(frozen=True)
class Lesson:
    """Calls that may be trained on, what followed them (NaN for nothing), and the sets of them to fit."""

    origins: Ints
    targets: Floats
    sets: Trainings

    def only(self, index: int) -> "Lesson":
        members = self.sets.members(index)
        if not len(members):
            return Lesson(self.origins[:1], self.targets[:1] * np.nan, Trainings.everything(1))
        return Lesson(self.origins[members], self.targets[members], Trainings.everything(len(members)))


class Formula:
    """Serves the origins from `first` to `last`, reading only the rows that they need.

    Values are for the settings of a box, and broadcast to its axes, then origins, then series.
    """

    def __init__(self, node: Node, grid: Grid, panel: Panel, delay: int, first: int, last: int) -> None:
        self.node, self.fitted = node, node.fitted
        self._grid, self._delay, self._axes = grid, delay, (1,) * len(grid.axes)
        self._fitted_nodes, self._unfitted = node.find(*FITTED), unfitted(node)
        start = first_row(node, grid, grid.whole, first - delay)
        self._evaluator = Evaluator(panel, grid, start, last - delay + 1, refitted=node.fitted)
        # An order of `ar` changes the number of regressors, so a box may hold only one.
        self.apart = frozenset[str]().union(*(found.args[1].parameters for found in node.find("ar")))
        # Unless a fit feeds another fit or a later row, each origin can simply take its own coefficients.
        feeds = any(arg.fitted for found in node.find(*FITTED, *OVER_TIME) for arg in found.args)
        self.batched = not feeds and not node.find("winsorize")

    def slowest(self) -> tuple[Box, int]:
        """A setting that looks back the farthest, and how many rows before the origin."""
        rows = np.broadcast_to(
            look_back(self.node, self._grid, self._grid.whole), (*self._grid.axes.values(), 1, 1)
        )
        return self._grid.box(int(rows.argmax())), int(rows.max()) + self._delay

    def available(self, box: Box, origins: Ints) -> Bools:
        """Where the rule has its inputs, whatever is fitted."""
        return known(self._evaluator.value(self._unfitted, self._evaluator.scope(box, origins - self._delay)))

    def values(self, box: Box, origins: Ints, learned: Learned | None = None) -> Value:
        return self._evaluator.value(self.node, self._evaluator.scope(box, origins - self._delay, learned))

    def learn(self, box: Box, lesson: Lesson) -> Learned:
        """Fits inner operators first. There may be several sets only if the rule is `batched`."""
        learned: Learned = {}
        for node in self._fitted_nodes:
            learned[node.key] = models.learn(node.op, *self._training(node, box, lesson, learned))
        return learned

    def describe(self, box: Box, lesson: Lesson) -> list[tuple[Node, dict[str, Any]]]:
        """Each fitted operator's figures, inner ones first. Several sets are allowed as for `learn`."""
        learned = {} if self.batched else self.learn(box, lesson)
        return [
            (node, models.describe(node, *self._training(node, box, lesson, learned)))
            for node in self._fitted_nodes
        ]

    def predict(self, box: Box, origins: Ints, lesson: Lesson, which: Ints) -> Value:
        """The value at `origins[i]` when fitted on the set numbered `which[i]`."""
        if self.batched:
            learned = self.learn(box, lesson)
            if len(lesson.sets) == 1:
                return self.values(box, origins, learned)
            return self.values(
                box, origins, {key: [c[..., which, :] for c in fit] for key, fit in learned.items()}
            )
        result = np.empty((*map(len, box), len(origins), lesson.targets.shape[1]))
        for index in np.unique(which):
            own = which == index
            result[..., own, :] = numbers(self.values(box, origins[own], self.learn(box, lesson.only(index))))
        return result

    def _training(
        self, node: Node, box: Box, lesson: Lesson, learned: Learned
    ) -> tuple[list[Floats], Floats, Bools, Trainings]:
        targets = lesson.targets.reshape(*self._axes, *lesson.targets.shape)
        operands = self._evaluator.operands(
            node, self._evaluator.scope(box, lesson.origins - self._delay, learned)
        )
        return operands, targets, self.available(box, lesson.origins) & known(targets), lesson.sets
