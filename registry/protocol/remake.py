"""Makes again what the owner logged: the fit, the verdict's scales, the grid and the calls.

Void values play no part here. What was logged followed from the log as it stood, whatever a token later showed.
"""

import numpy as np

from registry.data.panel import Bools
from registry.protocol.books import Book, RuleBook
from registry.protocol.figures import disagreement, same_numbers
from registry.protocol.fitting import (
    fit_methodology,
    outcome_periods,
    periods_per_year,
    resolve_cut,
    scales_of,
)
from registry.protocol.grid import score_both_sides
from registry.protocol.observations import history_of
from registry.protocol.play import Played, play
from registry.protocol.reads import Holdout
from registry.protocol.study import Study
from registry.rules.methodology import Methodology
from registry.rules.terms import Terms
from registry.scoring.callers import RunCode


def _resolved_cut(study: Study) -> int | None:
    """Where the cut fell when it was logged. A share stays where the first draft to use it put it."""
    log, terms = study.log, study.terms
    drafts = [each for each in study.experiment.entries["draft"] if each.datasets == study.entry.datasets]
    if not terms.cut.endswith("%"):
        return resolve_cut(terms, study.plan.calendar, outcome_periods(terms, study.history, drafts[-1].at))
    first = next(each for each in drafts if log.body(each)["terms"]["cut"] == terms.cut)
    terms = Terms.decode(log.body(first)["terms"])  # its outcome may have been another column
    if any(map(study.withheld.hides, terms.outcome_columns)):
        return study.dataset.period(log.body(first)["cut"])
    known = terms.outcome_columns <= study.history.columns.keys()
    history = study.history if known else history_of(study.dataset, terms.outcome_columns)
    return resolve_cut(terms, study.plan.calendar, outcome_periods(terms, history, first.at))


def _frame_fault(study: Study) -> str | None:
    """What follows from the outcome's periods alone."""
    plan, terms = study.plan, Terms.decode(study.experiment.terms)
    periods, cut = outcome_periods(terms, study.history, plan.at), _resolved_cut(study)
    label, last = plan.calendar.label, int(periods[-1])
    found = {
        "last": label(last),
        "cut": label(last if cut is None else cut),
        "periods_per_year": periods_per_year(terms, plan.calendar, periods),
    }
    # Outside daily data an input may begin before the outcome, and that input may be withheld.
    earliest = periods[0] if plan.calendar.frequency == "daily" else study.history.periods[0]
    if not earliest <= plan.first <= periods[0]:
        return f"the freeze's first period, {label(plan.first)}, is not that of the data"
    return disagreement({key: study.body[key] for key in found}, found)


def public_fault(study: Study) -> str | None:
    """The first fault that shows without the rule, given the data and the logged calls."""
    if fault := _frame_fault(study):
        return fault
    plan = study.plan
    played, _ = study.play({}, code_was_run=False)
    if study.submitted:
        made = fit_methodology(
            Methodology(study.terms), plan.calendar, study.history, plan.at, plan.cut, None, thorough=False
        )
        return disagreement({key: study.body[key] for key in made.body()}, made.body())
    return disagreement(study.body["scales"], scales_of(played), "scales")


def _first(played: Played, windows: Bools, what: str) -> str | None:
    if not windows.any():
        return None
    return (
        f"the call at the origin {played.plan.calendar.label(played.schedule.opens[windows.argmax()])} {what}"
    )


def _grid_fault(study: Study, run: RunCode | None) -> str | None:
    if study.grid_scores is None:
        return None
    for side, columns in score_both_sides(study.methodology, study.plan, study.history, run).items():
        logged = study.grid_scores[side]
        if logged.keys() != columns.keys() or not all(
            same_numbers(logged[key], columns[key]).all() for key in columns
        ):
            return f"the settings' logged scores ({side}) are not what they come out as"
    return None


def rule_fault(study: Study, run: RunCode | None, withdrawn: float) -> str | None:
    """The first thing in the freeze, the grid or the logged calls that does not follow from the rule.

    An expression's own calls are the ones scored. Code's logged ones are, so none that opened before it was
    `withdrawn` may be missing.
    """
    plan, history = study.plan, study.history
    made = fit_methodology(study.methodology, plan.calendar, history, plan.at, plan.cut, run, thorough=True)
    stated = {key: study.body[key] for key in made.body()} | {"fit": study.fit.encode()}
    if fault := disagreement(stated, made.body() | {"fit": made.search and made.search.fit.encode()}):
        return fault
    played = _replayed(study, run)
    book, schedule = played.book, played.schedule
    logged = study.logged_book(schedule)
    if logged.strays:
        return "a call is logged for no window"
    differs = logged.made & ~np.asarray(same_numbers(logged.calls, book.calls).all(axis=1))
    if run:
        opened = np.array(list(map(plan.calendar.opens_after, schedule.opens.tolist())))
        if fault := _first(played, book.made & ~logged.made & (opened < withdrawn), "is not in the log"):
            return fault
        # Nor may a call name another vintage than made it: an earlier one earns credit, a later one drops it.
        vouched = study.play({}, code_was_run=True)[0].book
        differs |= logged.made & ((vouched.needs != book.needs) | ~vouched.made)
    return _first(played, differs, "does not follow from the rule") or _grid_fault(study, run)


def _replayed(study: Study, run: RunCode | None) -> Played:
    if run is None:
        return study.play({}, code_was_run=False)[0]
    schedule = study.schedule(study.history)
    book: Book = RuleBook(schedule, len(study.history.series), study.caller(run), study.on_trust)
    opened = not Holdout.of(study.catalogue, study.experiment).sealed
    return play(study.plan, study.history, schedule, book, holdout=opened, later=True)
