"""Up or down. A call gains 1 for a hit and 0 for a miss; flat outcomes are not scored."""

from functools import cached_property
from typing import Any

import numpy as np

from registry.data.panel import Bools, Floats, Ints
from registry.rules.terms import Terms
from registry.rules.values import Truth, Value, known, numbers
from registry.scoring.figures import average, by_date
from registry.scoring.kinds.base import Headline, Kind, Sheet, Totaller
from registry.scoring.statistics import binomial


class Direction(Kind):
    headline = Headline("hit_rate", "hit rate", percent=True, higher_is_better=True)
    criterion = "hits"
    bounded = True

    @classmethod
    def final(cls, terms: Terms, raw: Floats) -> Floats:
        return np.where(known(raw), np.where(raw > 0, 1.0, -1.0), np.nan)

    @classmethod
    def defaults(cls, terms: Terms, panel: bool) -> dict[str, str]:
        return {"always up": "1"}

    @cached_property
    def _sides(self) -> Floats:
        return np.where(self.outcomes.value == 0, np.nan, np.sign(self.outcomes.value))

    @property
    def compact(self) -> bool:
        return True

    @property
    def scorable(self) -> Bools:
        return known(self._sides)

    def gains(self, calls: Floats) -> Floats:
        return (calls * self._sides + 1) / 2

    def figures(self, n: Floats, total: Floats, squares: Floats) -> dict[str, Floats]:
        return {"hits": total, "hit_rate": total / n}

    def totaller(self, common: Bools, counted: Bools) -> Totaller:
        fell, mask = np.packbits(self._sides < 0), np.packbits(counted)

        def totals(raw: Value) -> tuple[Floats, Floats]:
            up = (
                raw.true
                if isinstance(raw, Truth) and raw.levels[0] <= 0 < raw.levels[1]
                else numbers(raw) > 0
            )
            hits = (np.packbits(up.reshape(len(up), -1), axis=1) ^ fell) & mask
            count = np.bitwise_count(hits).sum(axis=1, dtype=np.float64)
            return count, count

        return totals

    def details(self, sheet: Sheet, rows: Ints) -> dict[str, Any]:
        gains, baseline = sheet.gains[rows], sheet.paired(rows)
        return {
            "hits": int(np.nansum(gains)),
            "hit_rate": average(gains),
            "baseline_hits": int(np.nansum(baseline)),
            "unscored": int((known(sheet.calls[rows]) & (self.outcomes.value[rows] == 0)).sum()),
        }

    def tests(self, sheet: Sheet, rows: Ints) -> dict[str, Any]:
        """Sign tests on dates. With one series they are the binomial test and McNemar's exact test."""
        scored = known(sheet.gains[rows])
        found: dict[str, Any] = dict.fromkeys(
            ("p_coin", "p_baseline", "hits_needed", "p_fisher", "pesaran_timmermann")
        )
        if not len(rows):
            return found
        found["p_coin"] = _sign_test(by_date(sheet.gains[rows]) - 0.5)
        found["p_baseline"] = _sign_test(advantages) if len(advantages := sheet.advantages(rows)) else None
        if scored.sum() == len(rows):
            up, rose = sheet.calls[rows][scored] > 0, self._sides[rows][scored] > 0
            table = [[int((call & move).sum()) for move in (rose, ~rose)] for call in (up, ~up)]
            association = binomial.pesaran_timmermann(up, rose)
            found |= {
                "hits_tested": table[0][0] + table[1][1],
                "hits_needed": binomial.hits_needed(len(rows)),
                "p_fisher": binomial.fisher_exact(table),
                "pesaran_timmermann": association and association._asdict(),
            }
        return found

    def curves(self, sheet: Sheet, rows: Ints) -> tuple[str, Floats, Floats]:
        own, baseline = (
            np.nansum(gains, axis=1).cumsum() for gains in (sheet.gains[rows], sheet.paired(rows))
        )
        return "Hits so far", own, baseline


def _sign_test(differences: Floats) -> float:
    return binomial.upper_tail(int((differences > 0).sum()), int((differences != 0).sum()))
