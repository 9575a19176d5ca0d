"""What forecasts and probabilities share: a call's gain is its squared error, negated."""

from typing import Any

import numpy as np

from registry.data.panel import Bools, Floats, Ints
from registry.rules.values import Value, numbers
from registry.scoring.kinds.base import Kind, Sheet, Totaller
from registry.scoring.statistics.means import diebold_mariano


class SquaredError(Kind):
    def gains(self, calls: Floats) -> Floats:
        return -np.square(calls - self.targets)

    def totaller(self, common: Bools, counted: Bools) -> Totaller:
        targets, uncounted = self.targets, np.flatnonzero(~counted)

        def totals(raw: Value) -> tuple[Floats, Floats]:
            calls = self.final(self.terms, numbers(raw))
            errors = (calls - targets).reshape(len(calls), -1)
            errors[:, uncounted] = 0
            return -np.einsum("kw,kw->k", errors, errors), np.zeros(len(calls))  # no figure needs the squares

        return totals

    def tests(self, sheet: Sheet, rows: Ints) -> dict[str, Any]:
        test = diebold_mariano(sheet.advantages(rows))
        return {"p_baseline": test and test.p_greater}

    def curves(self, sheet: Sheet, rows: Ints) -> tuple[str, Floats, Floats]:
        own, baseline = (
            np.nansum(-gains, axis=1).cumsum() for gains in (sheet.gains[rows], sheet.paired(rows))
        )
        return "Squared error so far", own, baseline
