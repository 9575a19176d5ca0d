"""Makes again what the owner logged: the fit, the verdict's scales, the grid and the calls.

Void values play no part here. What was logged followed from the log as it stood, whatever a token later showed.
"""

from typing import Any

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
from registry.protocol.play import Played, play
from registry.protocol.reads import Holdout
from registry.protocol.study import Study
from registry.rules.methodology import Methodology
from registry.rules.terms import Terms
from registry.scoring.callers import RunCode


def _frame_fault(study: Study) -> str | None:
    """What follows from the outcome's periods alone."""
    history, plan, dataset = study.history, study.plan, study.dataset
    terms, periods = Terms.decode(study.experiment.terms), outcome_periods(study.terms, history, plan.at)
    stated: dict[str, Any] = {"extent": [dataset.first, dataset.last], "last": plan.last, "cut": plan.cut}
    stated["periods_per_year"] = study.body["periods_per_year"]
    found: dict[str, Any] = {"extent": history.periods[[0, -1]].tolist(), "last": int(periods[-1])}
    found["periods_per_year"] = periods_per_year(terms, plan.calendar, periods)
    drafts = [each for each in study.experiment.entries["draft"] if each.datasets == study.entry.datasets]
    if terms.cut.endswith("%"):  # it stays where it fell when first logged
        first = next(each for each in drafts if study.log.body(each)["terms"]["cut"] == terms.cut)
    else:
        first = drafts[-1]
    cut = (
        resolve_cut(terms, plan.calendar, outcome_periods(terms, history, first.at))
        if terms.cut != "none"
        else None
    )
    found["cut"] = plan.last if cut is None else cut
    return disagreement(stated, found)


def public_fault(study: Study) -> str | None:
    """The first fault that shows without the rule, given the data and the logged calls."""
    if fault := _frame_fault(study):
        return fault
    plan = study.plan
    if study.submitted:
        made = fit_methodology(
            Methodology(study.terms), plan.calendar, study.history, plan.at, plan.cut, None, thorough=False
        )
        return disagreement({key: study.body[key] for key in made.body()}, made.body())
    played, _ = study.play({}, code_was_run=False)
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
        # Nor may a call claim an earlier vintage than the one that made it.
        differs |= logged.made & (study.play({}, code_was_run=True)[0].book.needs != book.needs)
    return _first(played, differs, "does not follow from the rule") or _grid_fault(study, run)


def _replayed(study: Study, run: RunCode | None) -> Played:
    if run is None:
        return study.play({}, code_was_run=False)[0]
    schedule = study.schedule(study.history)
    book: Book = RuleBook(schedule, len(study.history.series), study.caller(run), study.on_trust)
    opened = Holdout.of(study.catalogue, study.experiment).status != "sealed"
    return play(study.plan, study.history, schedule, book, holdout=opened, later=True)
