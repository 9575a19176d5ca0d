"""The chance of a rise, scored by Brier's squared error. Flat outcomes are not scored."""

from functools import cached_property
from typing import Any

import numpy as np

from registry.data.panel import Floats, Ints
from registry.rules.terms import Terms
from registry.rules.values import TOLERANCE, known
from registry.scoring.figures import average
from registry.scoring.kinds.base import Headline, Sheet
from registry.scoring.kinds.squared import SquaredError

BINS = 10


class Probability(SquaredError):
    headline = Headline("brier", "Brier score", percent=False, higher_is_better=False)
    criterion = "brier"
    bounded = True

    @classmethod
    def final(cls, terms: Terms, raw: Floats) -> Floats:
        return np.clip(raw, 0, 1)

    @classmethod
    def fault(cls, terms: Terms, raw: Floats) -> str | None:
        outside = raw[np.abs(raw - 0.5) > 0.5 + TOLERANCE]
        return f"a probability lies between 0 and 1, and {outside[0]:g} does not" if outside.size else None

    @classmethod
    def defaults(cls, terms: Terms, panel: bool) -> dict[str, str]:
        return {"the in-sample rate": "ols()", "an even chance": "0.5"}

    @cached_property
    def targets(self) -> Floats:
        return np.where(self.outcomes.value == 0, np.nan, (np.sign(self.outcomes.value) + 1) / 2)

    def figures(self, n: Floats, total: Floats, squares: Floats) -> dict[str, Floats]:
        return {"brier": np.abs(total) / n}

    def details(self, sheet: Sheet, rows: Ints) -> dict[str, Any]:
        scored = known(sheet.gains[rows])
        calls, rose = sheet.calls[rows][scored], self.targets[rows][scored]
        bins = np.minimum(np.floor(calls * BINS + TOLERANCE), BINS - 1)
        return {
            "brier": average(np.abs(sheet.gains[rows])),
            "baseline": {"brier": average(np.abs(sheet.paired(rows)))},
            "unscored": int((known(sheet.calls[rows]) & (self.outcomes.value[rows] == 0)).sum()),
            "calibration": [
                {
                    "low": place / BINS,
                    "high": (place + 1) / BINS,
                    "n": int(inside.sum()),
                    "mean_call": average(calls[inside]),
                    "rate": average(rose[inside]),
                }
                for place in range(BINS)
                if (inside := bins == place).any()
            ],
        }
