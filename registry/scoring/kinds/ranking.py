"""An order of the series. A window's gain is the mean return of the first `top`, less the benchmark's.

A call is each series' rank, where 1 is the best and equal scores share a rank. Names then decide.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from registry.data.panel import Bools, Floats, Ints
from registry.rules.terms import Terms
from registry.rules.values import Value, known, name_order, numbers, ranks, subtract, untie
from registry.scoring.figures import average
from registry.scoring.kinds.base import Headline, Kind, Sheet
from registry.scoring.outcomes import Outcomes
from registry.scoring.statistics.means import holm, newey_west
from registry.scoring.statistics.permutation import top_k_p_values


class Ranking(Kind):
    headline = Headline("mean_excess", "mean excess return", percent=True, higher_is_better=True)
    criterion = "mean_excess"
    whole = True
    follows = True

    def __init__(self, terms: Terms, series: Sequence[str], outcomes: Outcomes) -> None:
        super().__init__(terms, series, outcomes)
        # A series with no outcome stands still; it is counted as unresolved if it was held.
        excess = np.nan_to_num(outcomes.value) - outcomes.benchmark[:, None]
        self._excess = np.where(outcomes.resolved[:, None], excess, np.nan)

    @classmethod
    def made(cls, terms: Terms, present: Bools) -> Bools:
        return np.asarray(present.sum(axis=-1, keepdims=True) >= max(terms.top))

    @classmethod
    def final(cls, terms: Terms, raw: Floats) -> Floats:
        return np.where(cls.made(terms, known(raw)), ranks(raw), np.nan)

    @classmethod
    def fault(cls, terms: Terms, raw: Floats) -> str | None:
        counts = known(raw).sum(axis=-1)
        few = counts[(counts > 0) & (counts < max(terms.top))]
        return f"`top` needs a score for at least {max(terms.top)} series, not {few[0]}" if few.size else None

    @classmethod
    def defaults(cls, terms: Terms, panel: bool) -> dict[str, str]:
        return {"all ranked series": "1"}

    def _mean_excess(self, chosen: Bools, rows: slice | Ints = slice(None)) -> Floats:
        means: Floats = np.einsum("...ws,ws->...w", chosen, self._excess[rows]) / chosen.sum(axis=-1)
        return means

    def gains(self, calls: Floats) -> Floats:
        return self._mean_excess(untie(calls, self.series) <= self.terms.top[0])[..., None]

    def counted_gains(self, raw: Value, common: Bools, counted: Bools) -> Floats:
        """Only the windows with a tie for the last place held need their ranks."""
        scores, size = numbers(raw), self.terms.top[0]
        ordered = -np.sort(-scores)[..., size - 1 : size + 1]
        held = scores >= ordered[..., :1]
        tied = (subtract(ordered[..., :1], ordered[..., 1:]) == 0).any(axis=-1)
        held[tied] = untie(ranks(scores[tied]), self.series) <= size
        return np.where(counted, self._mean_excess(held)[..., None], 0)

    def baseline_gains(self, calls: Floats, baseline_calls: Floats, default: bool) -> Floats:
        if not default:
            return self.gains(baseline_calls)
        ranked = np.where(known(calls).any(axis=-1, keepdims=True), known(calls), known(baseline_calls))
        return self._mean_excess(ranked)[..., None]

    def figures(self, n: Floats, total: Floats, squares: Floats) -> dict[str, Floats]:
        return {"mean_excess": total / n}

    def chosen(self, calls: Floats) -> Bools:
        return untie(calls, self.series) <= max(self.terms.top)

    def details(self, sheet: Sheet, rows: Ints) -> dict[str, Any]:
        rows = rows[known(sheet.gains[rows, 0])]
        calls = sheet.calls[rows]
        places, top = untie(calls, self.series), {}
        for size in self.terms.top:
            excess = self._mean_excess(places <= size, rows)
            top[str(size)] = {
                "mean_excess": average(excess),
                "positive": int((excess > 0).sum()),
                "ties": int(((calls <= size).sum(axis=1) > size).sum()),
            }
        return {
            "mean_excess": top[str(self.terms.top[0])]["mean_excess"],
            "top": top,
            "baseline": {"mean_excess": average(sheet.paired(rows))},
            "stopped": int(((places <= max(self.terms.top)) & self.outcomes.stopped[rows]).sum()),
        }

    def tests(self, sheet: Sheet, rows: Ints) -> dict[str, Any]:
        sizes, calls = self.terms.top, sheet.calls[rows]
        places = untie(calls, self.series)
        observed = [average(self._mean_excess(places <= size, rows)) for size in sizes]
        ranked = np.where(known(calls), self._excess[rows], np.nan)[:, name_order(self.series)]
        p_values = top_k_p_values(ranked, sizes, observed, self.terms.permutations)
        test = newey_west(sheet.advantages(rows))
        return {
            "top": {
                str(size): {"p_permutation": p, "p_holm": adjusted}
                for size, p, adjusted in zip(sizes, p_values, holm(p_values), strict=True)
            },
            "p_baseline": test and test.p,
            "newey_west": test and test._asdict(),
        }

    def curves(self, sheet: Sheet, rows: Ints) -> tuple[str, Floats, Floats]:
        return "Excess return so far", np.nancumsum(sheet.gains[rows]), np.nancumsum(sheet.paired(rows))
