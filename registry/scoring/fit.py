"""What a search settles and a freeze logs: the setting, the first origin and the fitted numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from registry.data.panel import UNNAMED, Ints, Panel
from registry.errors import InputError
from registry.rules.evaluator import constant
from registry.rules.fields import MAX_INTEGER, Fields, is_number
from registry.rules.formula import Learned, Lesson
from registry.rules.nodes import FITTED, REGRESSIONS, Node
from registry.rules.values import name_order
from registry.scoring.figures import figure
from registry.scoring.sources import Rule
from registry.scoring.study import Study


@dataclass(frozen=True)
class Fit:
    anchor: int  # the period of the first origin
    index: int  # the setting's number in the grid
    setting: dict[str, Any]
    fitted: dict[str, Any]  # `panel`, and `coefficients`: for each fitted operator, a list for each series
    summary: dict[str, Any]  # what reports show of the search

    def encode(self) -> dict[str, Any]:
        return dict(vars(self))

    @classmethod
    def decode(cls, table: object) -> "Fit":
        """Raises InputError. The coefficients are checked where they meet their rule."""
        tables = ("setting", "fitted", "summary")
        fields = Fields(table, ("anchor", "index", *tables), "fit")
        for key in tables:
            if not isinstance(fields.get(key), dict):
                raise fields.wrong(key, "a table")
        anchor, index = fields.whole("anchor", -(2**31), 2**31), fields.whole("index", 0, MAX_INTEGER)
        return cls(anchor, index, *map(fields.get, tables))


def lesson_of(rule: Rule, panel: Panel, origins: Ints) -> Lesson:
    return Study(rule, panel, rule.formula(panel, int(origins[0]), int(origins[-1])), origins).lesson()


def train(rule: Rule, panel: Panel, origins: Ints) -> dict[str, Any]:
    """Fits a rule of one setting on the calls at `origins`, giving a `Fit.fitted`."""
    tables: list[dict[str, list[float]]] = [{} for _ in _fitted_nodes(rule)]
    if tables and len(origins):
        formula = rule.formula(panel, int(origins[0]), int(origins[-1]))
        learned = formula.learn((), lesson_of(rule, panel, origins))
        for table, node in zip(tables, _fitted_nodes(rule), strict=True):
            rows = np.concatenate(learned[node.key]).T
            sound = np.asarray(np.isfinite(rows).all(axis=1))
            table |= {panel.series[at]: rows[at].tolist() for at in name_order(panel.series) if sound[at]}
    return {"panel": panel.named, "coefficients": tables}


def restore(rule: Rule, fitted: dict[str, Any], series: Sequence[str]) -> Learned:
    """The coefficients of `train` for these series; one that had no fit gets none. Raises InputError."""
    nodes, tables = _fitted_nodes(rule), fitted.get("coefficients")
    if (
        not isinstance(tables, list)
        or len(tables) != len(nodes)
        or not all(isinstance(t, dict) for t in tables)
    ):
        raise InputError("The fitted numbers do not belong to this `rule`.")
    learned = {}
    for node, table in zip(nodes, tables, strict=True):
        count = _coefficients(rule, node)
        values = np.full((count, 1, len(series)), np.nan)
        for place, name in enumerate(series):
            if (row := table.get(name)) is None:
                continue
            if not (isinstance(row, list) and len(row) == count and all(map(_is_float, row))):
                raise InputError(f"The fitted numbers of `{node.op}` do not belong to this `rule`.")
            values[:, 0, place] = row
        learned[node.key] = list(values)
    return learned


def display(
    described: list[tuple[Node, dict[str, Any]]], series: Sequence[str], index: int
) -> dict[str, Any]:
    """One training set's fit as JSON: the outermost regression's figures, with other fits in `others`."""
    main = max(reversed(described), key=lambda entry: entry[0].op in REGRESSIONS)

    def pick(figures: dict[str, Any], place: int) -> dict[str, Any]:
        found = {
            name: pick(value, place) if isinstance(value, dict) else figure(value[index, place])
            for name, value in figures.items()
        }
        return found | ({"n": int(figures["n"][index, place])} if "n" in figures else {})

    shown = {}
    for place in name_order(series).tolist():
        own = pick(main[1], place)
        others = [
            {"operator": node.op} | pick(found, place) for node, found in described if node is not main[0]
        ]
        if next(iter(own.values())) is not None or tuple(series) == UNNAMED:
            shown[series[place]] = own | ({"others": others} if others else {})
    return shown[""] if tuple(series) == UNNAMED else {"series": shown}


def _fitted_nodes(rule: Rule) -> list[Node]:
    return rule.node.find(*FITTED) if rule.node else []


def _coefficients(rule: Rule, node: Node) -> int:
    if node.op not in REGRESSIONS:
        return 1 if node.op == "demean" else 2
    return 1 + 2 * (
        round(constant(node.args[1], rule.grid, ()).item()) if node.op == "ar" else len(node.args)
    )


def _is_float(value: object) -> bool:
    # Canonical JSON writes a whole float below 1e21 without a point, so it may come back as an integer.
    return is_number(value) or (type(value) is int and abs(value) < 10**21)
