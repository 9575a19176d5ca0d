"""`[refit]`: from the cut on, the setting is chosen and fitted again every so many periods."""

from dataclasses import replace

import numpy as np

from registry.data.panel import Floats, Ints, Panel
from registry.rules.nodes import unscaled
from registry.rules.plans import Refit
from registry.rules.trainings import Trainings
from registry.rules.values import numbers
from registry.scoring.sources import Rule
from registry.scoring.study import Study


def refitted(rule: Rule, plan: Refit, panel: Panel, origins: Ints, first: int, cut: int) -> Floats:
    """Raw values at `origins`, none before the row `cut`. Training calls are scheduled from the row `first`.

    A refit at row r learns from the windows that ended by r - delay, and serves the origins up to the next.
    """
    terms, grid = rule.terms, rule.grid
    rule = replace(rule, node=rule.node and unscaled(rule.node))  # so that its fits can be solved in a batch
    raw = np.full((len(origins), len(panel.series)), np.nan)
    points, which = np.unique(origins - (origins - cut) % plan.every, return_inverse=True)
    seen = points - terms.delay
    calls = np.arange(first, seen[-1] - terms.horizon + 1, terms.every)
    high = np.searchsorted(calls, seen - terms.horizon, side="right")
    if plan.window is None:
        low, block = np.zeros_like(high), None
    else:
        low = np.minimum(np.searchsorted(calls, seen - plan.window), high)
        block = max((plan.window - terms.horizon + 1) // terms.every, 1)
    # Choosing needs every earlier call, since a position's costs depend on the ones before.
    skipped = int(low[0]) if grid.size == 1 else 0
    if skipped >= len(calls):
        return raw
    sets, calls = Trainings.between(low, high, block).part(slice(None), skipped), calls[skipped:]
    source = rule.source(panel, int(min(calls[0], origins[0])), int(origins[-1]))
    study = Study(rule, panel, source, calls)
    chosen = study.choose(sets)[which]
    for index in np.unique(chosen[chosen >= 0]).tolist():
        own = chosen == index
        needed, places = np.unique(which[own], return_inverse=True)
        values = numbers(
            source.predict(grid.box(index), origins[own], study.lesson(sets.part(needed)), places)
        )
        raw[own] = values.reshape(values.shape[-2:])
    return raw
