"""Where raw calls come from: a rule's formula, or a user's Python code. The search treats them alike."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from registry.data.panel import Bools, Floats, Ints, Panel
from registry.errors import InputError
from registry.rules.formula import Formula, Learned, Lesson
from registry.rules.grid import Box, Grid
from registry.rules.methodology import Methodology
from registry.rules.nodes import Node, number
from registry.rules.terms import Terms
from registry.rules.values import finite, known

# (panel, the last row that each call may see, settings) -> raw values: settings by rows by series
RunCode = Callable[[Panel, Ints, Sequence[Mapping[str, Any]]], Floats]

MAX_CODE_VALUES = 50_000_000


@dataclass(frozen=True)
class Rule:
    """What makes calls: a node, or else code to run, under each setting of a grid."""

    terms: Terms
    grid: Grid
    node: Node | None
    run: RunCode | None = None

    @classmethod
    def of(cls, methodology: Methodology, run: RunCode | None) -> "Rule":
        return cls(methodology.terms, methodology.grid, methodology.node, run)

    @property
    def key(self) -> str:
        return "rule" if self.node else "code"

    def only(self, index: int) -> "Rule":
        return Rule(self.terms, self.grid.only(index), self.node, self.run)

    def formula(self, panel: Panel, first: int, last: int) -> Formula:
        """In a panel it has a value for eligible series only. For code it says no more than that."""
        node = self.node or number(1)
        if panel.named:
            node = Node("only", node, self.terms.eligible)
        return Formula(node, self.grid, panel, self.terms.delay, first, last)

    def source(self, panel: Panel, first: int, last: int) -> "Source":
        """Serves the origins from row `first` to row `last`."""
        return self.formula(panel, first, last) if self.node else Code(self, panel, first, last)


class Code:
    """Runs the code for a setting and a row only when they are asked for, and only once."""

    fitted = False
    apart: frozenset[str] = frozenset()

    def __init__(self, rule: Rule, panel: Panel, first: int, last: int) -> None:
        if rule.run is None:
            raise InputError("The calls come from `code`, which may not be run here.")
        shape = (rule.grid.size, last - first + 1, len(panel.series))
        if np.prod(shape, dtype=np.float64) > MAX_CODE_VALUES:
            raise InputError(
                f"`code` would have to give over {MAX_CODE_VALUES:,} values.", "Try fewer `parameters`."
            )
        self._rule, self._run, self._panel, self._first = rule, rule.run, panel, first
        self._eligible = rule.formula(panel, first, last)
        self._values, self._asked = np.full(shape, np.nan), np.zeros(shape[:2], dtype=np.bool_)

    def slowest(self) -> tuple[Box, int]:
        """Any setting may be the last to begin, and what the code looks back on is not known."""
        return self._rule.grid.whole, self._rule.terms.delay

    def available(self, box: Box, origins: Ints) -> Bools:
        return known(self.values(box, origins))

    def values(self, box: Box, origins: Ints, learned: Learned | None = None) -> Floats:
        grid, rows = self._rule.grid, origins - self._first
        settings = grid.indexes(box)
        wanting: dict[bytes, list[int]] = {}
        for index, asked in zip(settings.tolist(), self._asked[np.ix_(settings, rows)], strict=True):
            if not asked.all():
                wanting.setdefault(asked.tobytes(), []).append(index)
        for pattern, indexes in wanting.items():
            new = ~np.frombuffer(pattern, dtype=np.bool_)
            visible = origins[new] - self._rule.terms.delay
            raw = self._run(self._panel, visible, [grid.setting(index) for index in indexes])
            cells = np.ix_(np.array(indexes), rows[new])
            self._values[cells], self._asked[cells] = finite(raw), True
        found = self._values[np.ix_(settings, rows)].reshape(*map(len, box), len(rows), -1)
        return np.where(self._eligible.available(box, origins), found, np.nan)

    def predict(self, box: Box, origins: Ints, lesson: Lesson, which: Ints) -> Floats:
        return self.values(box, origins)


Source = Formula | Code
