"""What the page draws beyond the report: curves, the grid, the parameter path, calls and the methodology."""

import math
from hashlib import sha256
from typing import Any

import numpy as np

from registry.data.panel import UNNAMED, Floats, Ints
from registry.errors import InputError
from registry.protocol.call_table import call_table
from registry.protocol.frames import Frames
from registry.protocol.grid import grid_rows
from registry.protocol.replay import Replay
from registry.protocol.sealed_method import CODE, FILE
from registry.protocol.study import Study
from registry.protocol.verdict import e_path
from registry.scoring.path import parameter_path

POINTS = 400
RECENT_CALLS = 120
PATH_STEPS = 24
SOURCES = 5


def _sample(count: int) -> Ints:
    """Evenly spaced places, with the first and the last."""
    points = min(count, POINTS)
    return np.arange(points) * (count - 1) // max(points - 1, 1)


def _numbers(values: Floats) -> list[float | None]:
    return [value if math.isfinite(value) else None for value in values.tolist()]


def _curve(found: Replay, segment: str) -> dict[str, Any] | None:
    rows, schedule = found.rows(segment), found.played.schedule
    if not found.played.card.scored[rows].any():
        return None
    label, rule, baseline = found.played.card.curves(rows)
    places = _sample(len(rows))
    return {
        "label": label,
        "origin": found.label(schedule.opens[rows[0]]),
        "periods": list(map(found.label, schedule.ends[rows[places]].tolist())),
        "rule": _numbers(rule[places]),
        "baseline": _numbers(baseline[places]),
    }


def _e_values(found: Replay) -> dict[str, Any]:
    rows, values = e_path(found.played, found.segments, found.study.body["scales"])
    places = sorted({*_sample(len(rows)).tolist(), *np.argsort(values, kind="stable")[-1:].tolist()})
    periods = found.played.schedule.ends[rows[places]].tolist()
    return {
        "origin": found.label(found.played.schedule.opens[rows[0]]) if len(rows) else None,
        "periods": list(map(found.label, periods)),
        "values": _numbers(values[places]),
    }


def path_of(found: Replay, window: int | None, step: int | None) -> list[dict[str, Any]]:
    """Refits on each run of periods among those that may be shown. Raises InputError if nothing is fitted."""
    study, plan = found.study, found.played.plan
    if study.terms.calls_from != "rule":
        raise InputError(
            f"{study.terms.name} fits no model, so it has no parameter path.", "Leave out --path."
        )
    frames = Frames(found.played.history, study.terms, plan.first)
    panel = frames.at(study.log.size if "holdout" in found.shown else plan.at).up_to(found.through).panel
    if window is None:
        window = max(8, len(panel.periods) // 3)
        step = max(1, math.ceil((len(panel.periods) - window) / PATH_STEPS))
    path = parameter_path(study.methodology, study.fit, panel, window, step or 1)
    return [run | {"first": found.label(run["first"]), "last": found.label(run["last"])} for run in path]


def _default_path(found: Replay) -> list[dict[str, Any]] | None:
    study = found.study
    if not study.has_inputs or study.submitted or found.played.history.series != UNNAMED:
        return None
    try:
        return path_of(found, None, None) if study.fit.summary.get("fitted") else None
    except InputError:  # too few periods for even one run
        return None


def _recent_calls(found: Replay) -> list[dict[str, Any]]:
    table = call_table(found, RECENT_CALLS)
    rows = zip(*(column[-RECENT_CALLS:].tolist() for column in table.values()), strict=True)
    return [
        {name: cell if cell == cell else None for name, cell in zip(table, row, strict=True)} for row in rows
    ]


def _method(study: Study) -> dict[str, Any] | None:
    if study.withheld.rule:
        return None
    method = study.method
    return {
        "file": method.blobs[FILE].decode("utf-8-sig"),
        "code": method.blobs[CODE].decode(errors="replace") if CODE in method.blobs else None,
        "attachments": [
            {"name": name, "bytes": len(content), "sha256": sha256(content).hexdigest()}
            for name, content in method.attachments.items()
        ],
    }


def _sources(study: Study) -> list[str]:
    """Where the owner said that the latest data came from. Every record opens these entries."""
    said = (study.log.body(entry)["source"] for entry in reversed(study.dataset.entries["append"]))
    return list(dict.fromkeys(filter(None, said)))[:SOURCES]


def detail(study: Study, found: Replay | None) -> dict[str, Any]:
    """Without a replay there is nothing to draw: a curve would give withheld values away."""
    grid = None
    if study.grid_scores and found and "holdout" in found.shown:
        settings = study.methodology.grid
        grid = {"size": settings.size, "rows": grid_rows(settings, study.grid_scores, POINTS)}
    return {
        "methodology": _method(study),
        "curves": {name: _curve(found, name) for name in found.shown} if found else {},
        "e_values": _e_values(found) if found and "prospective" in found.shown else None,
        "scales": study.body["scales"] if found else None,
        "series": len(found.played.history.series) if found else None,
        "sources": _sources(study),
        "grid": grid,
        "path": _default_path(found) if found else None,
        "calls": _recent_calls(found) if found else [],
    }
