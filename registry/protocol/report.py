"""The report: facts from the log, and each segment's results apart."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import numpy as np

from registry.data.panel import Ints
from registry.data.periods import last_day, period_of
from registry.protocol.call_text import describe_call
from registry.protocol.catalogue import Catalogue, Experiment
from registry.protocol.checks import checks
from registry.protocol.events import timeline
from registry.protocol.facts import facts, state_of, withdrawn_at
from registry.protocol.figures import disagreement
from registry.protocol.replay import Replay
from registry.protocol.segments import FORWARD, LATER, SEGMENTS
from registry.protocol.times import Times, format_time
from registry.protocol.verdict import own_e_value, verdict
from registry.rules.terms import Terms
from registry.scoring.statistics.sequential import BAR

Report = dict[str, Any]


def _by_year(found: Replay, rows: Ints) -> list[dict[str, Any]]:
    played = found.played
    frequency, ends = played.plan.calendar.frequency, played.schedule.ends[rows]
    if not len(rows):
        return []
    years = range(last_day(int(ends[0]), frequency).year, last_day(int(ends[-1]), frequency).year + 1)
    parts = np.split(
        rows, np.searchsorted(ends, [period_of(date(year, 1, 1), frequency) for year in years[1:]])
    )
    briefs = [{"year": year, **played.card.brief(part)} for year, part in zip(years, parts, strict=True)]
    return [brief for brief in briefs if brief["n"]]


def _segment(found: Replay, name: str) -> dict[str, Any]:
    played, rows, scales = found.played, found.rows(name), found.study.body["scales"]
    card, schedule = played.card, played.schedule
    scored = rows[card.scored[rows]]
    segment = played.summary(rows, tests=name not in FORWARD) | {
        "first": found.label(schedule.starts[scored[0]]) if len(scored) else None,
        "last": found.label(schedule.ends[scored[-1]]) if len(scored) else None,
        "missed": int(np.count_nonzero(~card.made[rows])),
        "unresolved": int(card.unresolved[rows].sum()),
        "by_year": _by_year(found, rows),
    }
    if name in FORWARD:
        segment["late"] = int(np.count_nonzero(found.segments.late[rows]))
    if name == "self_dated":
        segment["e_value"] = own_e_value(played, found.segments.windows[name], scales)
    if name == "prospective":
        segment |= verdict(played, found.segments, scales)
        segment |= {"bar": BAR, "family_bar": BAR * max(1, len(found.study.catalogue.frozen))}
    return segment


def _segments(found: Replay) -> dict[str, Any]:
    segments: dict[str, Any] = {name: _segment(found, name) for name in found.shown}
    for name in LATER:  # while the holdout is sealed they are counted, and no more
        segments.setdefault(name, {"n": found.played.card.brief(found.rows(name))["n"]})
    return {name: segments.get(name) for name in SEGMENTS}


def _restated(found: Replay) -> dict[str, Any] | None:
    played = found.played
    latest = next((contest.card for contest in played.contests if contest.restated), None)
    if latest is None or found.sealed:
        return None
    then, now = (
        {name: card.summary(found.rows(name), tests=False) for name in LATER}
        for card in (played.card, latest)
    )
    return now if disagreement(then, now) else None


def _fitted(found: Replay) -> dict[str, Any]:
    study = found.study
    if study.submitted or not study.has_inputs:
        return {"parameters": {} if study.submitted else None}
    summary = dict(study.fit.summary)
    if validation := summary.get("validation"):
        folds = [fold | {"test": list(map(found.label, fold["test"]))} for fold in validation["folds"]]
        summary["validation"] = validation | {"folds": folds}
    shown = {key: summary.get(key) for key in ("fitted", "validation", "reality_check")}
    return {"parameters": study.fit.setting, **shown}


def results(found: Replay, dataset_trials: int) -> Report:
    """The fields that need observations. Where data is withheld, a reader has only the owner's word for them."""
    study, played, segments = found.study, found.played, _segments(found)
    if study.terms.kind == "position":
        deflated = None
        if study.has_inputs and not study.submitted:  # without the search's own spread it would be a guess
            variance = study.fit.summary.get("sharpe_variance")
            deflated = played.card.deflated_sharpe(found.rows("in_sample"), dataset_trials, variance)
        segments["in_sample"]["deflated_sharpe"] = deflated
    before, after = ((segments[name] or {}).get("headline") for name in ("in_sample", "holdout"))
    schedule, headline = played.schedule, played.card.headline
    return _fitted(found) | {
        "baseline": played.baseline,
        "headline": headline._asdict(),
        "segments": segments,
        "gap": None if before is None or after is None else before - after,
        "restated": _restated(found),
        "warm_up": 0 if study.submitted or not len(schedule) else int(schedule.origins[0]),
        "dropped": found.segments.dropped,
    }


def _credit(found: Replay) -> Report:
    study = found.study
    read = frozenset(study.caller().reach) if found.by_inputs else frozenset()
    cash = study.terms.expressions["cash"].columns if study.terms.cash else frozenset()
    return {
        "credit": "inputs" if found.by_inputs else "own entry",
        "on_trust": sorted(study.terms.outcome_columns | cash | (read & study.on_trust)),
    }


def _next_call(found: Replay) -> dict[str, Any] | None:
    if not len(found.pending):
        return None
    played, window = found.played, found.pending[-1]
    return describe_call(
        played.plan, played.history.series, played.schedule, window, played.book.calls[window]
    )


def _upkeep(
    catalogue: Catalogue, experiment: Experiment, times: Times, now: float, found: Replay | None
) -> Report:
    """Where it stands, and what its owner owes."""
    dataset = catalogue.dataset_of(experiment)
    calendar = dataset.calendar
    latest = found.played.schedule.latest if found else dataset.last
    weekends = found.played.schedule.weekends if found else dataset.extent["weekends"]
    state = state_of(catalogue, experiment, times, latest)
    horizon = now
    if state == "withdrawn":  # the windows that were open then still need their outcomes
        period = calendar.last_closed(withdrawn_at(experiment, times))
        for _ in range(experiment.terms["horizon"]):
            period = calendar.following(period, weekends)
        horizon = min(horizon, calendar.closes(period))
    if found and found.played.plan.until is not None:
        horizon = min(horizon, calendar.closes(found.played.plan.until))
    running = state == "frozen"
    return {
        "state": state,
        "overdue": calendar.overdue(latest, horizon, weekends) if experiment.freeze else 0,
        "next_due": format_time(calendar.closes(calendar.following(latest, weekends))) if running else None,
        "next_call": _next_call(found) if found and running else None,
        "void": [found.label(period) for period in found.void[:100].tolist()] if found else [],
    }


_UNFITTED: Mapping[str, Any] = {
    "parameters": None,
    "fitted": None,
    "validation": None,
    "reality_check": None,
    "baseline": None,
    "headline": None,
    "segments": {"in_sample": None, "holdout": None} | {name: {"n": 0} for name in LATER},
    "gap": None,
    "restated": None,
    "warm_up": 0,
    "dropped": 0,
    "credit": None,
    "on_trust": [],
}
OWNER_MAY_REPORT = ("parameters", "baseline", "headline", "segments", "gap", "restated", "warm_up", "dropped")


def report(
    catalogue: Catalogue,
    experiment: Experiment,
    times: Times,
    now: float,
    found: Replay | None,
    stated: Mapping[str, Any] | None = None,
) -> Report:
    """With no replay it has no results, unless the owner has `stated` some; those are marked."""
    document = facts(catalogue, experiment, times) | _upkeep(catalogue, experiment, times, now, found)
    document |= _UNFITTED
    document |= {"target_overlaps": Terms.decode(experiment.terms).target_overlaps, "owner_reported": []}
    if found:
        document |= results(found, document["dataset_trials"]) | _credit(found)
    elif stated:
        document |= {key: stated[key] for key in OWNER_MAY_REPORT}
        document["owner_reported"] = list(OWNER_MAY_REPORT)
    return document | {"checks": checks(document), "events": timeline(catalogue, experiment, times)}


def report_as_of(earlier: Report, found: Replay, now: float) -> Report:
    """The report of the same replay at another time, which changes only what is overdue."""
    document = earlier | _upkeep(found.study.catalogue, found.study.experiment, found.times, now, found)
    return document | {"checks": checks(document)}
