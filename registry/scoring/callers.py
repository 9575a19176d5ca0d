"""Frozen rules as things that make calls.

Calls are in final form: a direction is 1 or -1, a ranking is ranks (1 is the best, and equal scores share
one), a probability lies from 0 to 1, and NaN is no call. A call on a prefix of the data equals the call on
all of it, bit for bit.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from registry.data.panel import Floats, Ints, Panel
from registry.errors import InputError
from registry.rules.lookback import Reach, reach, widest
from registry.rules.methodology import Methodology
from registry.rules.terms import Terms
from registry.rules.values import finite, numbers
from registry.scoring.fit import Fit, restore
from registry.scoring.kinds import KINDS
from registry.scoring.refit import refitted
from registry.scoring.sources import Rule, RunCode

__all__ = ["Caller", "Frozen", "Reach", "RunCode", "normalise", "rule_caller"]


class Caller(Protocol):
    @property
    def reach(self) -> Mapping[str, Reach]:
        """For each column read, its rows before the origin, delay included."""

    @property
    def lead(self) -> int:
        """The call at origin t depends on no row after t - lead."""

    def calls(self, panel: Panel, origins: Ints) -> Floats:
        """Origins by series. Origins are ascending rows, up to `lead` past the panel's last."""


def rule_caller(methodology: Methodology, fit: Fit, cut: int, run: RunCode | None = None) -> Caller:
    """`cut` is the last development period. Raises InputError where the fit is not this methodology's."""
    grid = methodology.grid
    if fit.index >= grid.size or fit.setting != grid.setting(fit.index):
        raise InputError("The frozen setting is not one of the methodology's `parameters`.")
    return Frozen(Rule.of(methodology, run), fit.index, fit.fitted, fit.anchor, cut, methodology.inputs or ())


@np.errstate(all="ignore")
def normalise(terms: Terms, series: Sequence[str], raw: Floats) -> Floats:
    """Submitted values, windows by series, as calls. Raises InputError for ones that are none.

    Named series are checked against a listed `universe`. One that is an expression needs data, and is not.
    """
    if np.isinf(raw).any():
        raise InputError("A call must be a finite number.")
    listed = set(terms.listed or series)
    for place in np.flatnonzero(~np.isnan(raw).all(axis=0)).tolist():
        if series[place] and series[place] not in listed:
            raise InputError(f"{series[place]!r} is outside the `universe`.", "Leave it out of the call.")
    raw = np.where([name == terms.benchmark for name in series], np.nan, raw)
    kind = KINDS[terms.kind]
    if fault := kind.fault(terms, raw):
        raise InputError(f"That is no call: {fault}.")
    return kind.final(terms, raw) + 0.0


class Frozen:
    """A rule with its setting and its fitted numbers, which `[refit]` replaces from the cut on."""

    def __init__(
        self,
        rule: Rule,
        index: int,
        fitted: dict[str, Any],
        anchor: int,
        cut: int,
        inputs: Collection[str] = (),
    ) -> None:
        self._rule, self._chosen, self._fitted = rule, rule.only(index), fitted
        self._anchor, self._cut = anchor, cut
        terms, node, grid = rule.terms, rule.node, self._chosen.grid
        self._plan = terms.refit if rule.grid.size > 1 or (node and node.fitted) else None
        panel = bool(fitted.get("panel"))
        self.reach = widest(
            reach(node, grid, (), terms.delay) if node else dict.fromkeys(inputs, Reach(terms.delay, None)),
            reach(terms.eligible, grid, (), terms.delay) if panel else {},
        )
        if self._plan:
            scored = [
                terms.expressions[key] for key in (terms.outcome_key, "cash") if key in terms.expressions
            ]
            columns = set(self.reach).union(*(part.columns for part in scored))
            self.reach = dict.fromkeys(sorted(columns), Reach(terms.delay, None))
        nearest = min((found.nearest for found in self.reach.values()), default=terms.delay)
        self.lead = terms.delay if panel else nearest

    @np.errstate(all="ignore")
    def calls(self, panel: Panel, origins: Ints) -> Floats:
        terms = self._rule.terms
        return KINDS[terms.kind].final(terms, self.raw(panel, origins)) + 0.0  # which leaves no negative zero

    def raw(self, panel: Panel, origins: Ints) -> Floats:
        terms = self._rule.terms
        raw = np.full((len(origins), len(panel.series)), np.nan)
        cut = int(np.searchsorted(panel.periods, self._cut, side="right")) - 1
        begun = int(np.searchsorted(origins, terms.delay))
        split = max(int(np.searchsorted(origins, cut)), begun) if self._plan else len(origins)
        if len(early := origins[begun:split]):
            source = self._chosen.source(panel, int(early[0]), int(early[-1]))
            raw[begun:split] = numbers(
                source.values((), early, restore(self._chosen, self._fitted, panel.series))
            )
        if self._plan and split < len(origins):
            first = int(np.searchsorted(panel.periods, self._anchor))
            if self._rule.grid.size > 1:  # another setting may begin before the frozen one
                first = terms.delay + (first - terms.delay) % terms.every
            raw[split:] = refitted(self._rule, self._plan, panel, origins[split:], first, cut)
        return finite(raw)
