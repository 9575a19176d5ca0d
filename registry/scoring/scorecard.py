"""An experiment's calls against their outcomes, from which any segment's figures are read.

There is one row for each scheduled window, in order and across all segments, because positions carry across.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from registry.data.memory import reuse_freed_memory
from registry.data.panel import Bools, Floats, Ints
from registry.rules.terms import Terms
from registry.rules.values import TOLERANCE, known
from registry.scoring.figures import figure
from registry.scoring.kinds import KINDS
from registry.scoring.kinds.base import Headline, Sheet
from registry.scoring.outcomes import Outcomes
from registry.scoring.statistics import bootstrap, sharpe

CLIP_DEVIATIONS = 3
Scales = Mapping[str, float | None]


def apart(terms: Terms, rows: Ints) -> Ints:
    """The first of these ascending windows, and each later one that does not overlap the last one taken."""
    stride = -(-terms.horizon // terms.every)
    if stride == 1:
        return rows
    taken: list[int] = []
    for row in rows.tolist():
        if not taken or row >= taken[-1] + stride:
            taken.append(row)
    return np.array(taken, dtype=np.int64)


class Scorecard:
    @np.errstate(all="ignore")
    def __init__(
        self,
        terms: Terms,
        series: Sequence[str],
        calls: Floats,
        baseline_calls: Floats,
        outcomes: Outcomes,
        *,
        default_baseline: bool,
    ) -> None:
        reuse_freed_memory()
        self.terms, self.series = terms, series
        self.kind = kind = KINDS[terms.kind](terms, series, outcomes)
        self.headline: Headline = kind.headline
        self.keeps: bool = kind.keeps
        baseline_gains = kind.baseline_gains(calls, baseline_calls, default_baseline)
        self.sheet = Sheet(calls, baseline_calls, kind.gains(calls), baseline_gains, default_baseline)
        self.made: Bools = np.asarray(known(calls).any(axis=1))
        self.scored: Bools = np.asarray(known(self.sheet.gains).any(axis=1))
        self.unresolved: Ints = kind.unresolved(calls).sum(axis=1)

    @cached_property
    @np.errstate(all="ignore")
    def held(self) -> Bools:
        return self.kind.held(self.sheet.calls)

    @np.errstate(all="ignore")
    def figures(self, gains: Floats) -> dict[str, float | None]:
        """The kind's headline and criterion over some gains."""
        scored = gains[known(gains)]
        found = self.kind.figures(*np.array([scored.size, scored.sum(), np.square(scored).sum()]))
        return {key: figure(value) if scored.size else None for key, value in found.items()}

    def brief(self, rows: Ints) -> dict[str, Any]:
        gains = self.sheet.gains[rows]
        return {
            "n": int(known(gains).sum()),
            "headline": self.figures(gains)[self.headline.key],
            "baseline_headline": self.figures(self.sheet.paired(rows))[self.headline.key],
        }

    @np.errstate(all="ignore")
    def summary(self, rows: Ints, *, tests: bool) -> dict[str, Any]:
        """A segment as JSON. Tests take windows that do not overlap; a panel's date is one observation."""
        found = self.brief(rows) | self.kind.details(self.sheet, rows)
        if not tests:
            return found
        tested = apart(self.terms, rows[self.scored[rows]])
        found |= {"n_tested": len(tested), "interval": self._interval(tested)}
        return _merged(found, self.kind.tests(self.sheet, tested))

    def _interval(self, rows: Ints) -> list[float] | None:
        gains = self.sheet.gains[rows]
        dates = np.stack([np.nansum(x, axis=1) for x in (known(gains), gains, gains * gains)], axis=1)
        found = bootstrap.interval(
            dates, lambda means: self.kind.figures(*(means.T * len(rows)))[self.headline.key]
        )
        return None if found is None else list(found)

    def deflated_sharpe(self, rows: Ints, trials: int, variance: float | None) -> float | None:
        """For positions. `variance` is that of the settings' Sharpe ratios per window."""
        if self.headline.key != "sharpe":
            return None
        return sharpe.deflated_sharpe(
            sharpe.moments(self.sheet.gains[rows[self.scored[rows]], 0]), trials, variance
        )

    @np.errstate(all="ignore")
    def scales(self, rows: Ints) -> dict[str, float | None]:
        """From the in-sample rows: the multiple of the baseline that is tested, and where scores are clipped.

        The clip is three standard deviations of the score. Where that has no spread, the baseline is not
        scaled and its own gains give the clip. It is None where there is no scale, or no need of one.
        """
        if self.kind.bounded:
            return {"size": 1.0, "clip": None}
        size, baseline = self.kind.baseline_size(self.sheet, rows), self.sheet.baseline_gains[rows]
        spread = _spread(self.sheet.gains[rows] - size * baseline)
        magnitude = figure(np.sqrt(np.nansum(baseline * baseline) / known(baseline).sum())) or 0.0
        if spread <= TOLERANCE * magnitude:
            size, spread = 1.0, _spread(baseline) or magnitude
        return {"size": figure(size), "clip": figure(CLIP_DEVIATIONS * spread) or None}

    @np.errstate(all="ignore")
    def bets(self, scales: Scales) -> Floats:
        """Each window's score for the e-process, from -1 to 1. Windows that overlap are not thinned here."""
        scores = np.nan_to_num(np.clip(self._scores(scales), -1, 1)).sum(axis=1)
        calls = np.maximum(self.held.sum(axis=1), np.maximum(self.unresolved, 1))
        if self.kind.whole:
            scores *= calls - self.unresolved
        bets: Floats = (scores - self.unresolved) / calls
        return bets

    @np.errstate(all="ignore")
    def clipped(self, scales: Scales) -> Bools:
        return np.asarray((np.abs(self._scores(scales)) > 1).any(axis=1))

    def _scores(self, scales: Scales) -> Floats:
        advantages = self.sheet.gains - (scales.get("size") or 1.0) * self.sheet.baseline_gains
        clip = 1.0 if self.kind.bounded else scales.get("clip")
        return advantages / clip if clip and clip > 0 else np.zeros(advantages.shape)

    @np.errstate(all="ignore")
    def curves(self, rows: Ints) -> tuple[str, Floats, Floats]:
        return self.kind.curves(self.sheet, rows)


def _spread(values: Floats) -> float:
    present = values[known(values)]
    return (figure(present.std(ddof=1)) or 0.0) if sharpe.moments(present) else 0.0


def _merged(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    return first | {
        key: _merged(first[key], value) if key in first else value for key, value in second.items()
    }
