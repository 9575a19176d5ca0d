"""`report`, `evaluate`, `compare` and `export`: the commands that read."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from registry.data.periods import parse_end
from registry.data.vintage import Vintage
from registry.errors import InputError
from registry.protocol.call_table import COLUMNS, call_table
from registry.protocol.catalogue import Dataset, Experiment
from registry.protocol.grid import encode_grid, grid_rows, score_both_sides
from registry.protocol.observations import history_of, without_void
from registry.protocol.reads import Holdout, Span
from registry.protocol.replay import Replay, replay
from registry.protocol.report import report
from registry.protocol.study import Study
from registry.workflows.launching import Launches
from registry.workflows.reading import Objection, request_read
from registry.workflows.results import Report
from registry.workflows.session import Session
from registry.workflows.settling import settle, study_of

if TYPE_CHECKING:
    import pandas as pd


def owners_replay(session: Session, study: Study) -> Replay:
    return replay(study, session.times, session.clock(), code_was_run=True)


def _detail(found: Replay | None) -> Mapping[str, Any] | None:
    from registry.protocol.detail import detail

    return detail(found.study, found) if found else None


def report_of(
    session: Session, experiment: Experiment, found: Replay | None, extra: Mapping[str, Any] | None = None
) -> Report:
    document = report(session.catalogue, experiment, session.times, session.clock(), found)
    if found:
        found.study.load()  # the database is closed by the time that the detail is asked for
    calls = partial(call_table, found) if found else lambda: dict.fromkeys(COLUMNS, ())
    return Report(document | dict(extra or {}), calls, partial(_detail, found))


def _owed_grid(session: Session, study: Study) -> dict[str, Any]:
    """Scores every setting if that read was granted and is not yet done, as after a killed `evaluate`."""
    experiment = study.experiment
    openings = Holdout.of(session.catalogue, experiment).openings
    if experiment.latest("grid") or all(read.purpose != "grid" for read in openings):
        return {}
    sides = score_both_sides(study.methodology, study.plan, study.history, study.runner(Launches()))
    session.add("grid", {}, encode_grid(sides), experiment=experiment.ordinal)
    return {"grid": grid_rows(study.methodology.grid, sides)}


def view(session: Session, name: str, window: int | None, step: int | None, reason: str | None) -> Report:
    if step is not None and window is None:
        raise InputError("--step goes with --path.", "Add --path WINDOW.")
    with session.writing(reason) as catalogue:
        experiment = catalogue.experiment(name)
        if experiment.fit is None and window is None:
            return report_of(session, experiment, None)
        study = study_of(session, experiment)
        settle(session, study)
        extra, found = _owed_grid(session, study), owners_replay(session, study)
        if window is not None:
            from registry.protocol.detail import path_of

            extra["path"] = path_of(found, window, step)
        span = Span(study.dataset.first, found.through)
        request_read(session, study.dataset, span, "report", experiment, later="holdout" in found.shown)
        return report_of(session, experiment, found, extra)


def _objection(session: Session, holdout: Holdout, purpose: str) -> Objection | None:
    name = holdout.experiment.name
    if logged := holdout.objection(purpose):
        step = (
            f"See the result again with `registry report {name}`." if holdout.openings else "Freeze it first."
        )
        return Objection(logged, f"{name} cannot be evaluated: {logged}.", step)
    if holdout.before_freeze and not holdout.openings and not session.reason:
        return Objection(
            "the holdout was read before the freeze, and no reason was given",
            f"The holdout of {name} was read before its freeze, so it is not out-of-sample.",
            "Add --reason TEXT to evaluate it anyway; reports will call it reused.",
        )
    return None


def evaluate(session: Session, name: str, grid: bool, reason: str | None) -> Report:
    with session.writing(reason) as catalogue:
        experiment = catalogue.experiment(name)
        holdout, dataset = Holdout.of(catalogue, experiment), catalogue.dataset_of(experiment)
        if holdout.span is None:
            raise InputError(
                f"{name} has no holdout to evaluate.", f"See its results with `registry report {name}`."
            )
        purpose = "grid" if grid else "evaluate"
        objection = _objection(session, holdout, purpose)
        if not objection:
            _ = study_of(session, experiment).history  # damage must be found before the one read is spent
            periods = [dataset.calendar.label(period) for period in holdout.span]
            session.confirm("evaluate", {"name": name, "holdout": periods, "grid": grid})
        span = Span(holdout.span.first, dataset.last)
        request_read(session, dataset, span, purpose, experiment, objection=objection, later=True)
        session.flush()

        if dataset.last > span.last:  # another command appended in between
            request_read(session, dataset, Span(span.first, dataset.last), "report", experiment, later=True)
        study = study_of(session, experiment)
        settle(session, study)
        extra = _owed_grid(session, study)
        return report_of(session, experiment, owners_replay(session, study), extra)


def compare(session: Session, names: Sequence[str], reason: str | None) -> dict[str, Any]:
    from registry.protocol.comparison import check_comparable, comparison

    if len(set(names)) != len(names) or len(names) < 2:
        raise InputError("A comparison needs two or more different experiments.", "Name each once.")
    with session.writing(reason) as catalogue:
        studies = [study_of(session, catalogue.experiment(name)) for name in names]
        check_comparable(studies)
        for study in studies:
            settle(session, study)
        replays = [owners_replay(session, study) for study in studies]
        document, dataset = comparison(replays), studies[0].dataset
        span = Span(dataset.first, min(each.through for each in replays))
        request_read(
            session, dataset, span, "compare", later=all("holdout" in each.shown for each in replays)
        )
        return document


def _export_end(session: Session, dataset: Dataset, through: str | None, everything: bool) -> int:
    if everything and through is not None:
        raise InputError("--all and --through contradict each other.", "Give one of them.")
    if everything or through is not None:
        return (
            dataset.last
            if through is None
            else min(dataset.last, parse_end(through, dataset.calendar.frequency))
        )
    experiments = session.catalogue.experiments_on(session.catalogue.linked(dataset))
    cuts = [cut for each in experiments if (cut := session.log.body(each.freeze or each.draft)["cut"])]
    if not cuts:
        raise InputError(
            f"{dataset.name} has no cut yet, and periods that are exported can never be a pristine holdout.",
            "Give --through PERIOD, or --all.",
        )
    return min(dataset.last, *map(dataset.period, cuts))


def export(
    session: Session,
    name: str,
    through: str | None,
    everything: bool,
    sqlite: str | os.PathLike[str] | None,
    reason: str | None,
) -> "pd.DataFrame":
    from registry.export.database import check_target, write_sqlite
    from registry.export.table import to_frame

    if sqlite is not None:
        check_target(sqlite)
    with session.writing(reason) as catalogue:
        dataset = catalogue.dataset(name)
        span = Span(dataset.first, _export_end(session, dataset, through, everything))
        if span.last < span.first:
            raise InputError(
                f"{name} begins in {dataset.extent['first']}.", "Give a later period to --through."
            )
        history = history_of(dataset)
        request_read(session, dataset, span, "export")
    history, _ = without_void(dataset, history, session.times, session.clock())
    frame = to_frame(Vintage(history).advance().panel().through(span.last), dataset.calendar.frequency)
    if sqlite is not None:
        write_sqlite(frame, sqlite, name)
    return frame
