"""`call`: a forecaster's own call for one window."""

import os
from collections.abc import Mapping
from typing import IO, Any

import numpy as np

from registry.data.panel import UNNAMED, Floats
from registry.data.periods import parse_period
from registry.errors import InputError, RefusedError
from registry.ingest.options import parse_typed_number, shown
from registry.protocol.call_text import describe_call
from registry.protocol.facts import state_of
from registry.protocol.logged_calls import encode_call
from registry.protocol.schedule import MAX_AHEAD, Schedule
from registry.protocol.study import Study
from registry.protocol.times import format_time
from registry.scoring.callers import normalise
from registry.workflows.session import Session
from registry.workflows.settling import study_of
from registry.workflows.stamping import stamp

Value = float | str | bool
Call = Value | Mapping[str, Value]

_WORDS = {"up": 1.0, "down": -1.0}


def given_call(value: Call | None, file: str | os.PathLike[str] | IO[bytes] | None) -> Call:
    if file is None and value is not None:
        return value
    if file is None or value is not None:
        raise InputError("Give either a value or --file.", "See `registry call --help`.")
    from registry.ingest.pairs import read_pairs

    return read_pairs(file)


def _number(study: Study, value: Value) -> float:
    word = str(value).strip().lower()
    if word in _WORDS:
        if study.terms.kind not in ("direction", "position"):
            raise InputError(f"A {study.terms.kind} call is a number, not {word!r}.", "Give the number.")
        return _WORDS[word]
    return float(word == "true") if word in ("true", "false") else parse_typed_number(str(value))


def _values(study: Study, call: Call) -> tuple[dict[str, float], Floats]:
    """As they are logged, and in final form for every series."""
    series = study.history.series
    if not hasattr(call, "items"):
        if len(series) > 1:
            raise InputError(
                f"{study.terms.dataset} is a panel.", f"Give SERIES=VALUE for each, like {series[0]}=1."
            )
        call = {series[0]: call}
    values = {str(name): _number(study, value) for name, value in call.items()}
    if not values:
        raise InputError("The call is empty.", "Give a value.")
    for name in values.keys() - set(series):
        step = "Give the value alone." if tuple(series) == UNNAMED else "Append its history first."
        raise InputError(f"{study.terms.dataset} has no series {shown(name)}.", step)
    raw = np.array([[values.get(name, np.nan) for name in series]])
    return values, normalise(study.terms, series, raw)[0]


def _window(study: Study, period: int | None, now: float) -> tuple[Schedule, int]:
    plan, calendar = study.plan, study.plan.calendar
    upcoming = max(calendar.last_closed(now), study.dataset.last) + 5  # past a weekend
    through = max(upcoming, period or 0, *(each for _, each in study.submissions))
    schedule = Schedule(plan, study.history, through)
    if period is None:
        for window in range(schedule.closed, len(schedule)):
            if schedule.later[window] and plan.due(schedule.opens[window]) > now:
                return schedule, window
        raise InputError(f"{study.terms.name} has no window left to call.", "See `until` in its methodology.")
    window = schedule.window_from(period)
    if window == len(schedule):
        limit = (
            f"it ends with {study.terms.until}"
            if study.terms.until
            else f"the limit is {MAX_AHEAD:,} periods ahead"
        )
        raise InputError(
            f"No window starts at {calendar.label(period)}: {limit}.", "Give an earlier period to --for."
        )
    if not schedule.later[window]:
        raise InputError(
            f"{calendar.label(period)} was already history at the freeze.", "Call a later period."
        )
    if calendar.frequency != "daily" and schedule.starts[window] != period:
        nearest = calendar.label(schedule.starts[window])
        raise InputError(f"No window starts at {calendar.label(period)}.", f"The next starts at {nearest}.")
    return schedule, window


def submit(session: Session, name: str, call: Call, label: str | None, reason: str | None) -> dict[str, Any]:
    with session.writing(reason) as catalogue:
        experiment = catalogue.experiment(name)
        if experiment.terms["calls_from"] != "submitted":
            source = experiment.terms["calls_from"]
            raise InputError(
                f"The calls of {name} come from its {source}.", "Only `submitted = true` takes calls."
            )
        dataset = catalogue.dataset_of(experiment)
        if (state := state_of(catalogue, experiment, session.times, dataset.last)) != "frozen":
            raise InputError(f"{name} takes no calls: its state is {state}.", "Freeze an experiment to call.")
        study, calendar = study_of(session, experiment), dataset.calendar
        values, final = _values(study, call)
        period = None if label is None else parse_period(label, calendar.frequency)
        schedule, window = _window(study, period, session.clock())
        described = describe_call(study.plan, study.history.series, schedule, window, final)
        if any(schedule.window_from(each) == window for _, each in study.submissions):
            detail = f"{described['first']} already had one"
            session.add("refusal", {"request": "call", "detail": detail}, experiment=experiment.ordinal)
            raise RefusedError(
                f"{name} already has a call for {described['first']}, and it stands. The attempt was logged.",
                "Use --for to call a later window.",
            )
        due = study.plan.due(schedule.opens[window])
        described |= {
            "name": name,
            "kind": study.terms.kind,
            "due": format_time(due),
            "in_time": session.clock() < due,
        }
        session.confirm("call", described)
        # A daily window's first day is only expected. The user, who knows the holidays, may have named it.
        first = described["first"] if period is None else calendar.label(period)
        session.add("call", {"period": first}, encode_call(values), experiment=experiment.ordinal)
    if not described["in_time"]:
        session.observer.warn(f"This call was due by {described['due']}, so it is not prospective.")
    return described | {"stamp": stamp(session)}
