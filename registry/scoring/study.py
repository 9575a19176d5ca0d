"""Every setting of a rule on some windows, compared on the calls that all of them can make.

Settings are evaluated a box at a time, small enough to stay in the processor's cache, and only their sums are
kept. Callers silence numpy's floating-point warnings.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from operator import itemgetter
from typing import TypeVar

import numpy as np

from registry.data.memory import reuse_freed_memory
from registry.data.panel import Bools, Floats, Ints, Panel
from registry.errors import InputError
from registry.rules.formula import Lesson
from registry.rules.grid import Box
from registry.rules.trainings import Trainings
from registry.rules.values import TOLERANCE, Truth, Value, each, known, numbers
from registry.scoring.kinds import KINDS
from registry.scoring.outcomes import Outcomes, measure
from registry.scoring.sources import Rule, Source

MAX_WORK = 10**11  # values computed in one search
_TRUTHS_AT_ONCE = 1 << 19
_NUMBERS_AT_ONCE = 1 << 17
_FEW_SETS = 16

Calls = Callable[[Box], Value]
Chunks = Iterator[
    tuple[Ints, Value]
]  # the numbers of some settings, and their values: settings, windows, series
_Read = TypeVar("_Read")


def check_work(values: int, key: str) -> None:
    if values > MAX_WORK:
        raise InputError(
            f"`{key}` would take {values:.1e} evaluations, and the limit is {MAX_WORK:.0e}.",
            "Try fewer settings or folds.",
        )


def first_best(merits: Floats) -> Ints:
    """Along the first axis, the first that is the highest but for rounding."""
    best = merits.max(axis=0)
    return np.asarray((merits >= best - TOLERANCE * np.abs(best)).argmax(axis=0))


class Study:
    def __init__(
        self, rule: Rule, panel: Panel, source: Source, origins: Ints, outcomes: Outcomes | None = None
    ) -> None:
        """`origins` are rows whose windows the panel holds; there is at least one."""
        reuse_freed_memory()
        self.rule, self.panel, self.source, self.origins = rule, panel, source, origins
        terms = rule.terms
        outcomes = outcomes or measure(terms, panel, origins, origins + terms.horizon)
        self.kind = KINDS[terms.kind](terms, panel.series, outcomes)

    def part(self, windows: Ints) -> "Study":
        return Study(
            self.rule, self.panel, self.source, self.origins[windows], self.kind.outcomes.rows(windows)
        )

    def lesson(self, sets: Trainings | None = None) -> Lesson:
        """By default one set, of all the windows."""
        return Lesson(self.origins, self.kind.targets, sets or Trainings.everything(len(self.origins)))

    def calls(self, lesson: Lesson | None = None, which: Ints | None = None) -> Calls:
        """The values at these origins, fitted on a lesson: by default, on these very windows."""
        taught = lesson or self.lesson()
        sets = np.zeros(len(self.origins), dtype=np.int64) if which is None else which
        return lru_cache(1)(lambda box: self.source.predict(box, self.origins, taught, sets))

    def spread(self, value: Value, box: Box) -> Value:
        """A box's values as settings by windows by series."""
        shape = (len(self.origins), len(self.panel.series))
        return each(value, lambda x: np.broadcast_to(x, (*map(len, box), *shape)).reshape(-1, *shape))

    def chunks(self, calls: Calls) -> Chunks:
        """A setting that cannot be fitted at all is left out."""
        grid, slowest = self.rule.grid, self.source.slowest()[0]
        compact = self.kind.compact and isinstance(calls(slowest), Truth)
        at_once = _TRUTHS_AT_ONCE if compact else _NUMBERS_AT_ONCE
        cells = len(self.origins) * self.rule.terms.every * len(self.panel.series)
        for box in grid.boxes(at_once // cells, self.source.apart):
            indexes, values = grid.indexes(box), self.spread(calls(box), box)
            if not self.source.fitted or (able := self._made(values).any(axis=(1, 2))).all():
                yield indexes, values
            elif able.any():
                yield indexes[able], each(values, lambda x: x[able])

    def pieces(self, values: Value) -> Iterator[Floats]:
        """A chunk's values as numbers, for as many settings at a time as then fit in the cache."""
        count, windows, series = known(values).shape
        step = max(_NUMBERS_AT_ONCE // (windows * series), 1)
        for first in range(0, count, step):
            yield numbers(each(values, itemgetter(slice(first, first + step))))

    def sweep(self, calls: Calls, read: Callable[[Chunks, Bools], _Read]) -> tuple[_Read, Bools]:
        """What `read` makes of all the settings, given the targets that all of them call; and those.

        They are nearly always the targets that the slowest setting calls. So `read` starts from that guess,
        which is checked on the way, and goes through again only if it was wrong.
        """
        slowest = self.source.slowest()[0]
        guess = np.asarray(self._made(self.spread(calls(slowest), slowest)).all(axis=0))
        common, seen = np.ones_like(guess), False

        def checked() -> Chunks:
            nonlocal common, seen
            for indexes, values in self.chunks(calls):
                common, seen = common & self._made(values).all(axis=0), True
                yield indexes, values

        found = read(checked(), guess)
        common &= seen
        return (found if np.array_equal(common, guess) else read(self.chunks(calls), common)), common

    def totals(self, chunks: Chunks, common: Bools, counted: Bools) -> dict[str, Floats]:
        """`n` and the kind's figures, with one value for each setting."""
        n, total, squares = np.zeros((3, self.rule.grid.size))
        totaller, count = self.kind.totaller(common, counted), counted.sum()
        for indexes, values in chunks:
            n[indexes] = count
            total[indexes], squares[indexes] = totaller(values)
        return {"n": n} | self.kind.figures(n, total, squares)

    def scores(self, calls: Calls, since: int = 0) -> tuple[dict[str, Floats], Bools]:
        """`totals` on the origins from row `since` on, and the targets that all settings call."""
        scorable = self.kind.scorable & (self.origins >= since)[:, None]
        return self.sweep(calls, lambda chunks, common: self.totals(chunks, common, common & scorable))

    def summer(self, common: Bools, sets: Trainings) -> Callable[[Value], Floats]:
        """Gives the count, the sum of gains and the sum of their squares, each as settings by sets."""
        counted, windows = common & self.kind.scorable, np.arange(len(self.origins))[:, None]
        counts = sets.sums(counted.sum(axis=1, keepdims=True, dtype=np.float64))[:, 0]
        few = range(len(sets) if self.kind.compact and len(sets) <= _FEW_SETS else 0)
        totallers = [self.kind.totaller(common, counted & np.isin(windows, sets.members(at))) for at in few]

        def sums(values: Value) -> Floats:
            if totallers and isinstance(values, Truth):  # their totals are quicker than any running sum
                parts = list(np.stack([totaller(values) for totaller in totallers], axis=-1))
            else:
                gains = self.kind.counted_gains(values, common, counted)
                parts = [sets.sums(x.sum(axis=-1, keepdims=True))[..., 0] for x in (gains, gains * gains)]
            return np.stack(np.broadcast_arrays(counts, *parts))

        return sums

    def merits(self, columns: dict[str, Floats]) -> Floats:
        """Higher is better. An undefined figure comes last, but for a setting that was never scored."""
        merits = columns[self.kind.criterion] * (1 if self.kind.headline.higher_is_better else -1)
        return np.where(columns["n"] > 0, np.where(np.isfinite(merits), merits, -1e308), -np.inf)

    def choose(self, sets: Trainings) -> Ints:
        """The setting that each set of windows would choose by itself, or -1 where it scores none."""
        if self.rule.grid.size == 1:
            return np.zeros(len(sets), dtype=np.int64)
        if self.source.fitted:
            return np.array([self._choose_fitted(sets.members(index)) for index in range(len(sets))])

        def read(chunks: Chunks, common: Bools) -> Ints:
            chosen, best = np.full(len(sets), -1), np.full(len(sets), -np.inf)
            summer = self.summer(common, sets)
            for indexes, values in chunks:
                sums = summer(values)
                merits = self.merits({"n": sums[0]} | self.kind.figures(*sums))
                own, top = indexes[first_best(merits)], merits.max(axis=0)
                margin = TOLERANCE * np.abs(top)
                better = (top - margin > best) | ((top + margin >= best) & (own < chosen))
                chosen, best = np.where(better, own, chosen), np.maximum(best, top)
            return chosen

        return self.sweep(self.calls(), read)[0]

    def _choose_fitted(self, windows: Ints) -> int:
        if not len(windows):
            return -1
        part = self.part(windows)
        columns, _ = part.scores(part.calls())
        return int(first_best(self.merits(columns))) if columns["n"].any() else -1

    def _made(self, values: Value) -> Bools:
        return self.kind.made(self.rule.terms, known(values))
