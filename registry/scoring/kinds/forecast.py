"""The target's value at the window's end, scored by squared error."""

from typing import Any

import numpy as np

from registry.data.panel import Floats, Ints
from registry.rules.terms import Terms
from registry.rules.values import known
from registry.scoring.figures import average, figure
from registry.scoring.kinds.base import Headline, Sheet
from registry.scoring.kinds.squared import SquaredError


class Forecast(SquaredError):
    headline = Headline("rmse", "RMSE", percent=False, higher_is_better=False)
    criterion = "rmse"

    @classmethod
    def defaults(cls, terms: Terms, panel: bool) -> dict[str, str]:
        return {"the last value": str(terms.target), "the training mean": "ols()"}

    def figures(self, n: Floats, total: Floats, squares: Floats) -> dict[str, Floats]:
        return {"rmse": np.sqrt(np.abs(total) / n)}

    def details(self, sheet: Sheet, rows: Ints) -> dict[str, Any]:
        """Errors divide by n. R-squared is 1 - SSE / the baseline's SSE, on the targets that both have."""
        own, baseline = np.abs(sheet.gains[rows]), np.abs(sheet.paired(rows))
        both = known(baseline)
        return {
            **_errors(own),
            "r2_vs_baseline": figure(1 - own[both].sum() / baseline[both].sum()),
            "baseline": _errors(baseline),
        }


def _errors(squares: Floats) -> dict[str, float | None]:
    mean = average(squares)
    return {"rmse": mean and mean**0.5, "mae": average(np.sqrt(squares))}
