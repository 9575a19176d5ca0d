"""Every setting's score on both sides of the cut, as it is logged and as it is shown."""

from collections.abc import Mapping
from itertools import islice, product
from typing import Any

import numpy as np

from registry.data.history import History
from registry.data.panel import Floats
from registry.errors import VerificationError
from registry.ledger.entries import Entry
from registry.ledger.log import Log
from registry.protocol.frames import Frames
from registry.protocol.schedule import Plan
from registry.rules.grid import Grid
from registry.rules.methodology import Methodology
from registry.scoring.callers import RunCode
from registry.scoring.search import score_grid, search

Columns = Mapping[str, Floats]
Sides = Mapping[str, Columns | None]  # "in_sample" and "holdout"
_COUNTS = ("n", "hits")


def score_both_sides(
    methodology: Methodology, plan: Plan, history: History, run: RunCode | None
) -> dict[str, Columns]:
    frame = Frames(history, plan.terms, plan.first).at(plan.at)
    return {
        "in_sample": search(methodology, frame.up_to(plan.cut).panel, run, thorough=False).grid.columns,
        "holdout": score_grid(methodology, frame.up_to(plan.last).panel, plan.cut, run).columns,
    }


def encode_grid(sides: Mapping[str, Columns]) -> dict[str, bytes]:
    return {
        f"{side}/{name}": np.asarray(values, "<f8").tobytes()
        for side, columns in sides.items()
        for name, values in columns.items()
    }


def decode_grid(log: Log, entry: Entry, size: int) -> dict[str, Columns]:
    sides: dict[str, dict[str, Floats]] = {"in_sample": {}, "holdout": {}}
    for role in log.body(entry)["blobs"]:
        side, _, name = role.partition("/")
        blob = log.blob(entry, role)
        if side not in sides or len(blob) != 8 * size:
            raise VerificationError(f"The scores in {entry} do not fit the grid.")
        sides[side][name] = np.frombuffer(blob, "<f8")
    return dict(sides)


def _figures(columns: Columns, chosen: range) -> list[dict[str, Any]]:
    lists = []
    for name, values in columns.items():
        part = values[chosen.start : chosen.stop : chosen.step]
        known = np.isfinite(part)
        part = np.where(known, part, 0).astype(np.int64) if name in _COUNTS else part
        cells = part.astype(object)
        cells[~known] = None
        lists.append(cells.tolist())
    return [dict(zip(columns, row, strict=True)) for row in zip(*lists, strict=True)]


def grid_rows(grid: Grid, sides: Sides, most: int | None = None) -> list[dict[str, Any]]:
    """`{parameters, in_sample, holdout}` for each setting; with `most`, for an evenly spaced sample."""
    chosen = range(0, grid.size, -(-grid.size // most) if most else 1)
    settings = [
        dict(zip(grid.names, each, strict=True))
        for each in islice(product(*grid.values), 0, None, chosen.step)
    ]
    in_sample, holdout = (
        _figures(columns, chosen) if (columns := sides.get(side)) else [None] * len(chosen)
        for side in ("in_sample", "holdout")
    )
    rows = zip(settings, in_sample, holdout, strict=True)
    return [{"parameters": setting, "in_sample": before, "holdout": after} for setting, before, after in rows]
