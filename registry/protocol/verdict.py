"""The e-process of the forward segments, and the verdict of the prospective one."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from registry.data.panel import Bools, Floats, Ints
from registry.protocol.play import Contest, Played
from registry.protocol.segments import Segments
from registry.scoring.statistics.sequential import BAR, e_values

Scales = Mapping[str, float | None]


def _apart(played: Played, windows: Bools) -> Ints:
    """Rows whose windows do not overlap. The stride follows the schedule, so no call can shift it."""
    terms, rows = played.plan.terms, played.closed(windows)
    return np.compress((rows - rows[:1].sum()) % math.ceil(terms.horizon / terms.every) == 0, rows)


def _bets(played: Played, segments: Segments, contest: Contest, logged: Scales, rows: Ints) -> Floats:
    """A call that missed its stamp counts if it lost and not if it won: leaving one out must never pay."""
    closed, scales = played.schedule.closed, contest.scales(logged)
    unproved = (segments.after_freeze & ~segments.windows["prospective"])[:closed]
    bets = contest.card.bets(scales)
    worst = np.minimum(bets, 0)
    if contest.card.keeps and unproved.any():  # nor may a late call replace a position that was losing
        kept = contest.rescore(np.where(unproved[:, None], np.nan, played.book.calls[:closed]))
        worst = np.minimum(worst, kept.bets(scales))
    return np.where(unproved, worst, bets)[rows]


def _reached(path: Floats) -> float:
    """How many bets it took to reach the bar."""
    return int(np.argmax(path >= BAR)) if (path >= BAR).any() else math.inf


def own_e_value(played: Played, windows: Bools, logged: Scales) -> float:
    """A segment's e-value from its own calls alone."""
    bets = played.card.bets(played.contests[0].scales(logged))[_apart(played, windows)]
    return float(e_values(bets)[-1]) if len(bets) else 1.0


def e_path(played: Played, segments: Segments, logged: Scales) -> tuple[Ints, Floats]:
    """The rows that the verdict tests, and the e-value after each."""
    rows = _apart(played, segments.after_freeze)
    return rows, e_values(_bets(played, segments, played.contests[0], logged, rows))


def verdict(played: Played, segments: Segments, logged: Scales) -> dict[str, Any]:
    """`supported` must hold against each baseline and on each vintage. The first bar reached stands."""
    rows = _apart(played, segments.after_freeze)
    tests = [_bets(played, segments, contest, logged, rows) for contest in played.contests]
    paths, mirrored = [e_values(bets) for bets in tests], e_values(-tests[0])
    supported, worse = max(map(_reached, paths)), _reached(mirrored)
    return {
        "e_value": float(paths[0][-1]) if len(rows) else 1.0,
        "e_highest": float(paths[0].max(initial=1)),
        "e_highest_everywhere": float(min(path.max(initial=1) for path in paths)),
        "e_mirrored_highest": float(mirrored.max(initial=1)),
        "clipped": int(played.card.clipped(played.contests[0].scales(logged))[rows].sum()),
        "verdict": "supported" if supported < worse else "worse" if worse < math.inf else "undecided",
    }
