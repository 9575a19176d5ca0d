"""Logging the calls that frozen rules owe. Whatever a killed command left undone, the next one does."""

import math
from typing import Any

import numpy as np

from registry.errors import InputError, UnavailableError
from registry.protocol.bodies import SCORING
from registry.protocol.call_text import describe_call
from registry.protocol.catalogue import Experiment
from registry.protocol.events import counted
from registry.protocol.facts import withdrawn_at
from registry.protocol.owed import holdout_calls, later_calls, owes_holdout
from registry.protocol.reads import Holdout
from registry.protocol.study import Study
from registry.workflows.launching import Launches
from registry.workflows.session import Session


def study_of(session: Session, experiment: Experiment) -> Study:
    if experiment.fit is None:
        name = experiment.name
        raise InputError(
            f"{name} has not been fitted, so it has no results.", f"Run `registry fit {name}.toml`."
        )
    if session.log.body(experiment.fit)["scoring"] != SCORING:
        raise UnavailableError(
            f"{experiment.name} uses the scoring rules of a later release.", "Upgrade registry."
        )
    return Study(session.catalogue, experiment, own=True)


def warn_of_failures(session: Session, study: Study, launches: Launches, *, quote: bool) -> None:
    """An exception may hold values, so it is quoted only where they may be shown."""
    if failures := launches.failures:
        first = failures[0]
        detail = f": {first.message}" if quote else "."
        session.observer.warn(
            f"The code of {study.terms.name} failed in {counted(len(failures), 'call')}, which count as missed. "
            f"The first was on the data through {study.plan.calendar.label(first.period)}{detail}"
        )


def settle(session: Session, study: Study) -> dict[str, Any] | None:
    """Returns the newest call that this logged, unless the holdout is sealed."""
    experiment = study.experiment
    if study.submitted or not experiment.freeze:
        return None
    launches = Launches()
    run, calendar = study.runner(launches), study.plan.calendar
    if owes_holdout(study):
        owed = holdout_calls(study, run)
        session.add("calls", owed.body, owed.blobs, experiment=experiment.ordinal)
    ended = withdrawn_at(experiment, session.times)
    last_origin = calendar.last_closed(ended) + 1 if ended < math.inf else math.inf
    newest = None
    for owed in later_calls(study, run, last_origin):
        # A rule that made no call will make none again. Code must not get a second try.
        if owed.windows.any() or run:
            session.add("calls", owed.body, owed.blobs, experiment=experiment.ordinal)
        if owed.windows.any():
            window, schedule = np.flatnonzero(owed.windows)[-1], owed.schedule
            newest = describe_call(
                study.plan, study.history.series, schedule, window, owed.book.calls[window]
            )
    sealed = Holdout.of(session.catalogue, experiment).sealed
    warn_of_failures(session, study, launches, quote=not sealed)
    return None if sealed or experiment.withdrawal else newest
