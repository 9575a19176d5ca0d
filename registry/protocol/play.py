"""Plays an experiment through the vintages of its dataset, and scores it. Time is left to `segments`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from registry.data.history import History
from registry.data.panel import Bools, Floats, Ints
from registry.protocol.books import Book, OutcomeBook, RuleBook
from registry.protocol.figures import same_numbers
from registry.protocol.frames import Frames
from registry.protocol.schedule import Plan, Schedule
from registry.scoring.baselines import baselines
from registry.scoring.outcomes import Outcomes
from registry.scoring.scorecard import Scorecard


class Contest(NamedTuple):
    """The calls against one baseline, on one vintage. A card's rows are the schedule's closed windows."""

    card: Scorecard
    rescore: Callable[[Floats], Scorecard]  # the same with other calls
    prefix: str  # of its scales among those that the freeze logged
    restated: bool

    def scales(self, logged: Mapping[str, float | None]) -> dict[str, float | None]:
        own = {key: value for key, value in logged.items() if key.startswith("default_") == bool(self.prefix)}
        return {key.removeprefix(self.prefix): value for key, value in own.items()}


@dataclass(frozen=True)
class Played:
    plan: Plan
    history: History
    schedule: Schedule
    book: Book
    baseline_book: Book
    baseline: str  # in words
    outcomes: Outcomes
    # Against the chosen baseline, then the default if that is another; and again if any outcome was revised.
    contests: list[Contest]
    _summaries: dict[tuple[bytes, bool], dict[str, Any]] = field(default_factory=dict)

    @property
    def card(self) -> Scorecard:
        return self.contests[0].card

    def closed(self, windows: Bools) -> Ints:
        """The rows of the cards for these windows."""
        return np.flatnonzero(windows[: self.schedule.closed])

    def summary(self, rows: Ints, tests: bool) -> dict[str, Any]:
        """Remembered, since resampling is slow and a verifier reports twice."""
        key = rows.tobytes(), tests
        if key not in self._summaries:
            self._summaries[key] = self.card.summary(rows, tests=tests)
        return dict(self._summaries[key])


def _differ(first: Outcomes, latest: Outcomes, rows: Ints) -> bool:
    pairs = (first.value, latest.value), (first.cash, latest.cash), (first.benchmark, latest.benchmark)
    return not all(same_numbers(a[rows], b[rows]).all() for a, b in pairs)


def play(
    plan: Plan, history: History, schedule: Schedule, book: Book, *, holdout: bool, later: bool
) -> Played:
    """The in-sample windows, and those of the holdout and after it if asked. The engine sees no other rows."""
    terms, width = plan.terms, len(history.series)
    schedule = schedule if holdout or later else schedule.up_to_the_cut()
    frames = Frames(history, terms, plan.first)
    frame = frames.at(plan.at)
    development = frame.up_to(plan.cut)
    book.see(development, schedule.in_sample)

    training = schedule.in_sample & (book.made | (terms.calls_from == "submitted"))
    fitted = baselines(terms, development.panel, schedule.origins[training], plan.cut)
    callers = [fitted.chosen] if fitted.default is fitted.chosen else [fitted.chosen, fitted.default]
    rivals = [RuleBook(schedule, width, caller) for caller in callers]
    outcomes = OutcomeBook(schedule, width, terms)
    others: list[Book | OutcomeBook] = [*rivals, outcomes]
    for each in others:
        each.see(development, schedule.in_sample)

    wanted = (schedule.between & holdout) | (schedule.later & later)
    for each in (book, *others):
        each.see(frame, wanted)
    afterwards = wanted & (schedule.ends > plan.last)
    latest = None
    for latest in frames.later() if later else ():
        for each in (book, *rivals):
            each.see(latest, schedule.later)
        outcomes.see(latest, afterwards)
    book.keep(schedule.in_sample | wanted)

    def contests(found: Outcomes, *, restated: bool) -> list[Contest]:
        def score(rival: Book, calls: Floats) -> Scorecard:
            theirs = rival.calls[: schedule.closed]
            return Scorecard(
                terms, history.series, calls, theirs, found, default_baseline=rival is rivals[-1]
            )

        calls = book.calls[: schedule.closed]
        return [
            Contest(score(rival, calls), partial(score, rival), "default_" if number else "", restated)
            for number, rival in enumerate(rivals)
        ]

    first = outcomes.outcomes
    held = contests(first, restated=False)
    if latest is not None:
        again = OutcomeBook(schedule, width, terms)
        again.see(latest._replace(touched=plan.first), schedule.in_sample | wanted)
        if _differ(first, again.outcomes, np.flatnonzero(schedule.later[: schedule.closed])):
            held += contests(again.outcomes, restated=True)
    return Played(plan, history, schedule, book, rivals[0], fitted.description, first, held)
