"""A fit repeated along the data, which shows a coefficient holding or decaying."""

from typing import Any

import numpy as np

from registry.data.panel import Panel
from registry.errors import InputError
from registry.rules.formula import Formula
from registry.rules.methodology import Methodology
from registry.rules.trainings import Trainings
from registry.rules.values import known
from registry.scoring.fit import Fit, display
from registry.scoring.sources import Rule
from registry.scoring.study import Study

MAX_FITS = 200_000  # runs times series


@np.errstate(all="ignore")
def parameter_path(
    methodology: Methodology, fit: Fit, panel: Panel, window: int, step: int
) -> list[dict[str, Any]]:
    """The frozen setting refitted on each run of `window` outcome periods, `step` apart. Raises InputError.

    The first run starts at the first period that can be an outcome: for a trend, the first of all.
    """
    terms, node, rows = methodology.terms, methodology.node, len(panel.periods)
    if node is None or not node.fitted:
        raise InputError(
            "This experiment fits nothing, so it has no path.", "A path needs a rule like `ar(1)`."
        )
    if not (terms.horizon <= window <= rows and step >= 1):
        raise InputError(
            f"A path needs a window of {terms.horizon} to {rows} periods (all that have been read), and "
            "a step of at least 1."
        )
    rule, anchor = Rule.of(methodology, None).only(fit.index), int(np.searchsorted(panel.periods, fit.anchor))
    if node.columns or terms.universe or terms.listed:
        first, formula = anchor, rule.formula(panel, anchor, max(rows - 1, anchor))
    else:
        first, formula = (
            (anchor + 1) % terms.every - 1,
            Formula(node, rule.grid, panel, terms.delay, -1, rows - 1),
        )
    origins = np.arange(first, rows - terms.horizon, terms.every)
    if not len(origins):
        return []
    study = Study(rule, panel, formula, origins)
    earliest = int(origins[known(study.kind.outcomes.value).any(axis=1).argmax()]) + 1
    firsts = np.arange(earliest, rows - window + 1, min(step, rows))
    if len(firsts) * len(panel.series) > MAX_FITS:
        raise InputError(f"That path has more than {MAX_FITS:,} fits.", "Use a longer step.")
    if not len(firsts):
        return []
    low, high = (
        np.searchsorted(origins, firsts - 1),
        np.searchsorted(origins, firsts + window - terms.horizon),
    )
    lesson = study.lesson(Trainings.between(low, high, max((window - terms.horizon + 1) // terms.every, 1)))
    batch = formula.describe((), lesson) if formula.batched else None
    return [
        {
            "first": int(panel.periods[start]),
            "last": int(panel.periods[start + window - 1]),
            "fitted": display(
                batch or formula.describe((), lesson.only(run)), panel.series, run if batch else 0
            ),
        }
        for run, start in enumerate(firsts.tolist())
    ]
