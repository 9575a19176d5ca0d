"""`append`: one more vintage of a dataset, and the calls that it fixes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from registry.data.batch import encode_batch
from registry.data.changes import Changes, compare
from registry.data.history import History
from registry.data.panel import Observations, Panel, has_weekends
from registry.data.periods import Calendar, Frequency, parse_close
from registry.data.vintage import Vintage
from registry.errors import InputError
from registry.ingest.options import ReadOptions
from registry.protocol.bodies import is_name
from registry.protocol.catalogue import Dataset
from registry.protocol.facts import state_of
from registry.protocol.observations import history_of, without_void
from registry.protocol.study import Study
from registry.protocol.times import format_time
from registry.workflows import append_guards as guards
from registry.workflows.linking import link_copies
from registry.workflows.memo import memorise, recall
from registry.workflows.session import Session, checked_text
from registry.workflows.settling import settle, study_of
from registry.workflows.stamping import stamp
from registry.workflows.typed import read_typed

if TYPE_CHECKING:
    from registry.ingest.sources import Source

_LISTED = 20


@dataclass(frozen=True)
class Request:
    dataset: str
    sources: Sequence["Source"]
    period: str | None
    values: Mapping[str, float | str]
    options: ReadOptions
    close: str | None
    source: str | None
    revise: bool
    rescale: bool
    dry_run: bool


@dataclass
class _Incoming:
    rows: Observations
    frequency: Frequency
    aggregate: str | None = None
    layout: dict[str, Any] | None = None
    unfinished: set[int] = field(default_factory=set)
    account: dict[str, Any] = field(default_factory=lambda: {"headers": {}, "skipped": [], "notes": []})
    tickers: Sequence[str] = ()


def _read(session: Session, dataset: Dataset | None, request: Request) -> _Incoming:
    if bool(request.sources) == (request.period is not None) or (request.sources and request.values):
        raise InputError("Give either files, or --period with --value.", "See `registry append --help`.")
    if request.period is not None:
        return _Incoming(*read_typed(dataset, request.period, request.values, request.options))
    from registry.ingest.reader import read

    def progress(done: int, total: int) -> None:
        session.observer.progress("Reading", done, total)

    found = read(request.sources, request.options, dataset.layout if dataset else None, progress)
    skipped = [{"where": where, "why": why} for where, why in found.skipped]
    account = {"headers": found.headers, "skipped": skipped, "notes": found.notes}
    return _Incoming(
        found.observations,
        found.frequency,
        found.aggregate,
        found.layout,
        set(found.partial),
        account,
        found.tickers,
    )


def _calendar(dataset: Dataset | None, frequency: Frequency, close: str | None) -> Calendar:
    given = None if close is None else parse_close(close)
    if dataset is None:
        return Calendar(frequency, close and close.strip())
    fixed = dataset.calendar.close or "24:00 UTC"
    if given not in (None, parse_close(fixed)):
        raise InputError(f"{dataset.name} closes at {fixed}, and that cannot change.", "Leave out --close.")
    return dataset.calendar


def _closed_rows(incoming: _Incoming, calendar: Calendar, now: float, typed: bool) -> Observations:
    rows = incoming.rows
    closed = rows.periods <= calendar.last_closed(now)
    if closed.all():
        return rows
    incoming.unfinished.update(np.unique(rows.periods[~closed]).tolist())
    if typed:
        period = int(rows.periods[0])
        closes = format_time(calendar.closes(period))
        raise InputError(f"{calendar.label(period)} has not closed.", f"Append it after {closes}.")
    columns = {name: values[closed] for name, values in rows.columns.items()}
    return Observations(rows.periods[closed], rows.series[closed], rows.names, columns)


def _counted(session: Session, dataset: Dataset) -> History:
    """Void values are absent, so that appending one again is an addition."""
    return without_void(dataset, history_of(dataset), session.times, session.clock())[0]


def _running(session: Session, dataset: Dataset) -> list[Study]:
    """Withdrawn experiments are among them, for the windows that had opened."""
    catalogue = session.catalogue
    frozen = [each for each in catalogue.experiments_on([dataset]) if each.freeze]
    return [
        study_of(session, each)
        for each in frozen
        if state_of(catalogue, each, session.times, dataset.last) != "ended"
    ]


def _batch(
    dataset: Dataset | None, history: History | None, changes: Changes, calendar: Calendar
) -> tuple[dict[str, Any], dict[str, bytes]]:
    known, periods = (history.series, history.periods) if history else ((), changes.rows.periods[:0])
    blobs, new_series = encode_batch(changes.rows, changes.factors, known)
    every = np.concatenate([periods, changes.rows.periods], dtype=np.int32)
    first, last = int(every.min()), int(every.max())
    days = first + np.flatnonzero(np.bincount(every - first))
    daily = calendar.frequency == "daily"
    columns = list(dict.fromkeys([*(dataset.extent["columns"] if dataset else ()), *changes.rows.columns]))
    guards.check_size(len(days) if daily else last - first + 1, len(known) + len(new_series), len(columns))
    body = {
        "new_series": new_series,
        "columns": columns,
        "first": calendar.label(first),
        "last": calendar.label(last),
        "weekends": daily and has_weekends(days),
        "added": changes.added,
        "revised": changes.revised,
    }
    return body, blobs


def _summary(
    name: str, calendar: Calendar, incoming: _Incoming, rows: Observations, changes: Changes
) -> dict[str, Any]:
    span = (
        [calendar.label(each) for each in (rows.periods.min(), rows.periods.max())]
        if len(rows.periods)
        else [None] * 2
    )
    return {
        "dataset": name,
        "frequency": calendar.frequency,
        "close": calendar.close,
        "aggregate": incoming.aggregate,
        "columns": list(rows.columns),
        "series": len(rows.names),
        "series_names": sorted(filter(None, rows.names))[:_LISTED],
        "first": span[0],
        "last": span[1],
        **{count: getattr(changes, count) for count in ("added", "revised", "rescaled", "unchanged")},
        "unfinished": len(incoming.unfinished),
        "unfinished_periods": [calendar.label(each) for each in sorted(incoming.unfinished)[:_LISTED]],
        **incoming.account,
        "written": False,
        "next_calls": {},
        "kinds": {},
        "stamp": None,
    }


def _next_calls(session: Session, running: Sequence[Study]) -> dict[str, Any]:
    calls = {}
    for study in running:
        if study.terms.calls_from == "code":
            session.flush()  # the observations are safe, whatever the code does
        if not study.submitted:
            calls[study.terms.name] = settle(session, study)
    return calls


def _append(session: Session, request: Request) -> dict[str, Any]:
    dataset = session.catalogue.find_dataset(request.dataset)
    remembered = recall(session, dataset) if dataset else 0
    incoming = _read(session, dataset, request)
    calendar = _calendar(dataset, incoming.frequency, request.close)
    rows = _closed_rows(incoming, calendar, session.clock(), request.period is not None)
    history = _counted(session, dataset) if dataset else None
    current: Panel | None = Vintage(history).advance().panel() if history else None
    guards.check_form(current, rows)
    options = request.options
    guards.check_columns(current, rows, chosen=bool(options.columns or options.headers or options.wide))
    changes = compare(current, rows)
    headers = incoming.account["headers"]
    incoming.account["notes"] += guards.panel_notes(current, rows, headers)
    incoming.account["notes"] += guards.overlap_notes(current, changes, headers)
    summary = _summary(request.dataset, calendar, incoming, rows, changes) | {"created": dataset is None}
    if changes.empty:
        if dataset is None:
            raise InputError(
                "None of these periods has closed, so there is nothing to append.", "Try again later."
            )
        if request.dry_run or not any(
            each.terms["calls_from"] == "code" for each in session.catalogue.frozen
        ):
            return summary
        # An append commits before it runs code, so one that was killed may have left calls unlogged.
        return summary | {"next_calls": _next_calls(session, _running(session, dataset))}
    if not session.reason:
        guards.check_tickers(incoming.tickers)
    guards.check_changes(changes, calendar, revise=request.revise, rescale=request.rescale)
    running = _running(session, dataset) if dataset else []
    if not session.reason:
        guards.check_surprises(
            current, changes, calendar, [each for each in running if not each.experiment.withdrawal]
        )
    body, blobs = _batch(dataset, history, changes, calendar)
    if request.dry_run:
        return summary
    session.confirm("append", summary)

    if dataset is None:
        definition = {
            "frequency": calendar.frequency,
            "close": calendar.close,
            "aggregate": incoming.aggregate,
        }
        session.add(
            "dataset", {"name": request.dataset, **definition}, datasets=[len(session.catalogue.datasets)]
        )
        dataset = session.catalogue.datasets[-1]
    if incoming.layout not in (None, dataset.layout):
        session.add("layout", {"layout": incoming.layout}, datasets=[dataset.ordinal])
    session.add(
        "append",
        body | {"source": request.source, "reason": session.reason},
        blobs,
        datasets=[dataset.ordinal],
    )
    memorise(session, dataset, remembered)
    if summary["created"]:
        link_copies(session, dataset)
    kinds = {study.terms.name: study.terms.kind for study in running}
    return summary | {"written": True, "next_calls": _next_calls(session, running), "kinds": kinds}


def append(session: Session, request: Request, reason: str | None) -> dict[str, Any]:
    if not is_name(request.dataset):
        raise InputError(
            f"{request.dataset[:80]!r} cannot name a dataset.",
            "The name comes before the file: up to 64 letters, digits, dots, dashes and underscores.",
        )
    checked_text(request.source, "--source")
    with session.writing(reason):
        summary = _append(session, request)
    return summary | {"stamp": stamp(session)} if session.store.written else summary
