"""Experiments side by side, on the windows that they all have in a segment."""

from collections import Counter
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np

from registry.errors import InputError
from registry.protocol.replay import Replay
from registry.protocol.segments import FORWARD, SEGMENTS
from registry.protocol.study import Study
from registry.scoring.compare import compare

_TARGET = ("dataset", "kind", "level", "returns", "target", "horizon", "benchmark")


def check_comparable(studies: Sequence[Study]) -> None:
    first = studies[0].terms
    for study in studies[1:]:
        for key in _TARGET:
            ours, theirs = getattr(first, key), getattr(study.terms, key)
            if "".join(str(ours).split()) != "".join(str(theirs).split()):
                raise InputError(
                    f"{first.name} and {study.terms.name} share no target: `{key}` is {ours!r} and {theirs!r}.",
                    "Compare experiments of one kind, outcome and horizon.",
                )


def _segment(replays: Sequence[Replay], name: str) -> dict[str, Any] | None:
    if not all(name in found.shown for found in replays):
        return None
    rows = [found.rows(name) for found in replays]
    opens = [found.played.schedule.opens[own] for found, own in zip(replays, rows, strict=True)]
    shared = reduce(np.intersect1d, opens)
    rows = [own[np.isin(periods, shared)] for own, periods in zip(rows, opens, strict=True)]
    found = compare([each.study.terms.name for each in replays], [each.played.card for each in replays], rows)
    if name in FORWARD:  # they are read again and again, which no fixed-sample test allows for
        found.pop("diebold_mariano", None)
    return found


def comparison(replays: Sequence[Replay]) -> dict[str, Any]:
    names = [found.study.terms.name for found in replays]
    segments = {name: _segment(replays, name) for name in SEGMENTS}
    before, after = (segments[name] or {} for name in ("in_sample", "holdout"))
    headline = replays[0].played.card.headline
    document: dict[str, Any] = {
        "names": names,
        "kind": replays[0].study.terms.kind,
        "headline": headline._asdict(),
        "segments": segments,
        "inverted": before["winner"] != after["winner"]
        if before.get("winner") and after.get("winner")
        else None,
    }
    if by_series := {
        name: each["winners"] for name, each in segments.items() if each and each.get("winners")
    }:
        tallies = {name: Counter(winners.values()) for name, winners in by_series.items()}
        document["wins"] = {name: {each: tally[each] for each in names} for name, tally in tallies.items()}
        first, later = by_series.get("in_sample", {}), by_series.get("holdout")
        changed = [
            series for series, name in (later or {}).items() if name and first.get(series) not in (None, name)
        ]
        document["inversions"] = None if later is None else len(changed)
    return document
