"""Whether later results rest on a scale that the owner chose.

A rescaling rewrites every earlier value, and a second can undo it, so a reader's own file agrees with the log
whatever scale was in force when a call or an outcome was fixed.
"""

from dataclasses import replace

import numpy as np

from registry.data.history import Cells
from registry.data.scale import NOISE
from registry.protocol.study import Study


def _at_earlier_scale(cells: Cells, batches: int) -> Cells:
    """The same values without the rescalings that follow the first `batches`."""
    values = cells.values.copy()
    for batch, factors in cells.factors.items():
        if batch >= batches:
            later = slice(cells.starts[batch], None)
            series = cells.series[later]
            with np.errstate(over="ignore"):  # a series that came afterwards was not rescaled
                values[later] /= np.append(factors, 1)[np.minimum(series, len(factors))]
    kept = {batch: factors for batch, factors in cells.factors.items() if batch < batches}
    return replace(cells, values=values, factors=kept)


def rests_on_rescaling(study: Study) -> bool:
    """Whether any call or outcome would differ had the data stayed at the scale of the freeze."""
    history = study.history
    batches = history.batches_through(study.entry.at)
    if not any(batch >= batches for cells in history.columns.values() for batch in cells.factors):
        return False
    steady = Study(study.catalogue, study.experiment, study.withheld)
    columns = {name: _at_earlier_scale(cells, batches) for name, cells in history.columns.items()}
    steady.history = replace(history, columns=columns)
    plays = [each.play({}, code_was_run=False)[0] for each in (study, steady)]
    found = [(p.book.calls, p.baseline_book.calls, p.outcomes.value, p.outcomes.cash) for p in plays]
    return not all(
        np.allclose(a, b, rtol=NOISE, atol=1e-12, equal_nan=True) for a, b in zip(*found, strict=True)
    )
