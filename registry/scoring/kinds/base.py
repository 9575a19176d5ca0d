"""What a kind of claim must say, so that the search, the scorecard and the verdict can serve every kind.

Arrays of calls end in windows and series; any axes before those are settings. A *target* is what gets one
score: a series in a window or, where the kind is `whole`, the window. Its *gain* is that score, higher being
better, and NaN where it is not scored.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from registry.data.panel import Bools, Floats, Ints
from registry.rules.terms import Terms
from registry.rules.values import Value, known, numbers
from registry.scoring.figures import by_date
from registry.scoring.outcomes import Outcomes

Totaller = Callable[
    [Value], tuple[Floats, Floats]
]  # for each setting, the sums of gains and of their squares


class Headline(NamedTuple):
    key: str
    label: str
    percent: bool
    higher_is_better: bool


@dataclass(frozen=True)
class Sheet:
    """An experiment's calls beside its baseline's, with their gains, over all its windows."""

    calls: Floats
    baseline_calls: Floats
    gains: Floats
    baseline_gains: Floats
    default_baseline: bool

    def paired(self, rows: Ints) -> Floats:
        """The baseline's gains on the targets that the rule scored."""
        return np.where(known(self.gains[rows]), self.baseline_gains[rows], np.nan)

    def advantages(self, rows: Ints) -> Floats:
        """The rule's gain over the baseline on each of these dates that has both."""
        dates = by_date(self.gains[rows] - self.baseline_gains[rows])
        return dates[known(dates)]


class Kind(ABC):
    """Scores calls against the outcomes of some windows."""

    headline: ClassVar[Headline]
    criterion: ClassVar[str]  # the figure that chooses settings; it is better the same way as the headline
    whole: ClassVar[bool] = False  # one call covers all series
    keeps: ClassVar[bool] = False  # a window with no call keeps the last
    follows: ClassVar[bool] = False  # the default baseline's gains depend on the rule's calls
    bounded: ClassVar[bool] = False  # two gains never differ by more than 1

    def __init__(self, terms: Terms, series: Sequence[str], outcomes: Outcomes) -> None:
        self.terms, self.series, self.outcomes = terms, series, outcomes

    @classmethod
    def made(cls, terms: Terms, present: Bools) -> Bools:
        """The targets that have a call, given which series have a value."""
        return np.asarray(present.any(axis=-1, keepdims=True)) if cls.whole else present

    @classmethod
    def final(cls, terms: Terms, raw: Floats) -> Floats:
        """A rule's values as calls."""
        return raw

    @classmethod
    def fault(cls, terms: Terms, raw: Floats) -> str | None:
        """Why these values are no calls of this kind, if they are not."""
        return None

    @classmethod
    @abstractmethod
    def defaults(cls, terms: Terms, panel: bool) -> dict[str, str]:
        """Rules for the default baseline, by description: the best in sample, and the first of equals."""

    @property
    def compact(self) -> bool:
        """Whether `totaller` reads truth values as they are, so that more of them fit in the cache."""
        return False

    @property
    def targets(self) -> Floats:
        """Windows by series: what a fitted rule learns to predict."""
        return self.outcomes.value

    @property
    def scorable(self) -> Bools:
        """The targets that a call would be scored on."""
        return self.outcomes.resolved[:, None] if self.whole else known(self.targets)

    @abstractmethod
    def gains(self, calls: Floats) -> Floats: ...

    def baseline_gains(self, calls: Floats, baseline_calls: Floats, default: bool) -> Floats:
        return self.gains(baseline_calls)

    @abstractmethod
    def figures(self, n: Floats, total: Floats, squares: Floats) -> dict[str, Floats]:
        """The headline and the criterion, from a count of targets and the sums of their gains and squares."""

    def counted_gains(self, raw: Value, common: Bools, counted: Bools) -> Floats:
        """Gains with calls on the `common` targets alone, and 0 outside the `counted` ones."""
        return np.where(counted, self.gains(self.final(self.terms, numbers(raw))), 0)

    def totaller(self, common: Bools, counted: Bools) -> Totaller:
        """Sums `counted_gains` for many settings. A kind may know a faster way to the same sums."""

        def totals(raw: Value) -> tuple[Floats, Floats]:
            gains = self.counted_gains(raw, common, counted)
            return gains.sum(axis=(1, 2)), np.einsum("kws,kws->k", gains, gains)

        return totals

    def chosen(self, calls: Floats) -> Bools:
        """The series that each call picks. The calls may be of any windows, open ones too."""
        return known(calls)

    def held(self, calls: Floats) -> Bools:
        """The series whose outcome decides a window's score, given the calls of all the windows."""
        return self.chosen(calls)

    def unresolved(self, calls: Floats) -> Bools:
        """Windows by series: the calls that have no outcome."""
        return self.held(calls) & np.isnan(self.outcomes.value)

    def baseline_size(self, sheet: Sheet, rows: Ints) -> float:
        """The multiple of the baseline's gains that the verdict tests against."""
        return 1.0

    @abstractmethod
    def details(self, sheet: Sheet, rows: Ints) -> dict[str, Any]:
        """A segment's figures."""

    @abstractmethod
    def tests(self, sheet: Sheet, rows: Ints) -> dict[str, Any]:
        """Fixed-sample tests, on scored windows that do not overlap. Tables are merged into `details`."""

    @abstractmethod
    def curves(self, sheet: Sheet, rows: Ints) -> tuple[str, Floats, Floats]:
        """A label, and the rule's and the baseline's running result after each of the rows."""
