"""From a methodology and a vintage to what a fit or freeze logs. The owner and the verifier both come here."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from registry.data.history import ABSENT, History
from registry.data.panel import Ints, has_weekends
from registry.data.periods import PERIODS_PER_YEAR, Calendar, parse_end
from registry.errors import InputError
from registry.ledger.entries import Body
from registry.protocol.bodies import SCORING
from registry.protocol.books import Book, RuleBook
from registry.protocol.frames import Frames
from registry.protocol.play import Played, play
from registry.protocol.schedule import Plan, Schedule
from registry.rules.methodology import Methodology
from registry.rules.plans import share
from registry.rules.terms import Terms
from registry.scoring.callers import RunCode, rule_caller
from registry.scoring.search import Search, search

Progress = Callable[[int, int], None]


def outcome_periods(terms: Terms, history: History, at: int) -> Ints:
    """The periods that had an outcome before the entry at this position. Raises InputError if none did."""
    periods = history.periods[history.row_arrivals(terms.outcome_columns) < at]
    if not len(periods):
        raise InputError(f"`{terms.outcome_key}` has no value in any period.", "Append its columns first.")
    return periods


def periods_per_year(terms: Terms, calendar: Calendar, periods: Ints) -> float:
    if terms.periods_per_year is not None:
        return terms.periods_per_year
    return (
        365
        if calendar.frequency == "daily" and has_weekends(periods)
        else PERIODS_PER_YEAR[calendar.frequency]
    )


def resolve_cut(terms: Terms, calendar: Calendar, periods: Ints) -> int | None:
    """The last development period, or None for all that there is at the freeze. Raises InputError."""
    if terms.cut == "none":
        return None
    first, last = int(periods[0]), int(periods[-1])
    have = f"The outcome runs from {calendar.label(first)} to {calendar.label(last)}."
    if (fraction := share(terms.cut)) is None:
        cut = parse_end(terms.cut, calendar.frequency)
    else:
        timeline = periods if calendar.frequency == "daily" else np.arange(first, last + 1)
        count = int(len(timeline) * fraction + 1e-9)
        cut = int(timeline[count - 1]) if count else first - 1
    # A mistyped year would spend the whole holdout. A daily cut may still fall in the holiday after the data.
    if not first <= cut <= last + (7 if calendar.frequency == "daily" else 0):
        raise InputError(f"`cut` ({terms.cut}) lies outside the data.", f'{have} Use "none" for no holdout.')
    return min(cut, last)


def check_calendar(terms: Terms, calendar: Calendar, last: int) -> None:
    """Raises InputError for terms under which no later call could count."""
    if terms.until is not None and parse_end(terms.until, calendar.frequency) <= last:
        raise InputError(
            f"`until` ({terms.until}) is not after the data, which runs to {calendar.label(last)}.",
            "Name a period still to come, or leave it out.",
        )
    if (
        terms.calls_from == "submitted"
        and calendar.frequency in ("daily", "weekly")
        and calendar.close is None
    ):
        raise InputError(
            f"`submitted` calls on {calendar.frequency} data need a closing time, and {terms.dataset} has none.",
            'Append the data under a new name with, say, --close "16:00 America/New_York".',
        )


@dataclass(frozen=True)
class Fitted:
    played: Played  # in sample only
    search: Search | None  # None for submitted calls

    def body(self) -> Body:
        plan, played = self.played.plan, self.played
        periods = {key: plan.calendar.label(getattr(plan, key)) for key in ("first", "cut", "last", "anchor")}
        return periods | {
            "scoring": SCORING,
            "lead": plan.lead,
            "periods_per_year": plan.terms.periods_per_year,
            "scales": scales_of(played),
        }


def scales_of(played: Played) -> dict[str, float | None]:
    """The verdict's scales. Those against the default baseline, where another was chosen, have a prefix."""
    rows = played.closed(played.schedule.in_sample)
    first = [contest for contest in played.contests if not contest.restated]
    return {each.prefix + key: value for each in first for key, value in each.card.scales(rows).items()}


def fit_methodology(
    methodology: Methodology,
    calendar: Calendar,
    history: History,
    at: int,
    cut: int | None,
    run: RunCode | None,
    *,
    thorough: bool,
    progress: Progress | None = None,
) -> Fitted:
    """Chooses and fits on the development periods of the vintage before `at`. Raises InputError."""
    terms, width = methodology.terms, len(history.series)
    periods = outcome_periods(terms, history, at)
    first, last = int(periods[0]), int(periods[-1])
    if calendar.frequency != "daily":  # an input may begin before the outcome does
        starts = [history.periods[history.row_arrivals([column]) < at] for column in history.columns]
        first = int(min(each.min(initial=ABSENT) for each in starts))
    check_calendar(terms, calendar, last)
    cut = last if cut is None else cut
    if terms.calls_from == "submitted":
        timeline = periods if calendar.frequency == "daily" else np.arange(first, last + 1)
        anchor = int(timeline[(len(timeline) - 1) % terms.every])  # so that the last period is an origin
        plan = Plan(terms, calendar, at, first, cut, last, anchor, 0)
        schedule = Schedule(plan, history)
        return Fitted(
            play(plan, history, schedule, Book(len(schedule), width), holdout=False, later=False), None
        )

    development = Frames(history, terms, first).at(at).up_to(cut).panel
    found = search(methodology, development, run, thorough=thorough, progress=progress)
    caller = rule_caller(methodology, found.fit, cut, run)
    plan = Plan(terms, calendar, at, first, cut, last, found.fit.anchor, caller.lead)
    schedule = Schedule(plan, history)
    book = RuleBook(schedule, width, caller)
    return Fitted(play(plan, history, schedule, book, holdout=False, later=False), found)
