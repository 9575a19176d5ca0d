"""A dataset's history, read from its append entries."""

from collections.abc import Collection

import numpy as np

from registry.data.batch import column_of
from registry.data.history import Batch, History, read_history
from registry.data.panel import Ints
from registry.ledger.entries import Entry
from registry.protocol.catalogue import Dataset
from registry.protocol.times import Times


def series_of(dataset: Dataset) -> list[str]:
    return [name for entry in dataset.entries["append"] for name in _new_series(dataset, entry)]


def _new_series(dataset: Dataset, entry: Entry) -> list[str]:
    batch = dataset.batches.get(entry.at)
    return batch[0] if batch else list(dataset.log.body(entry)["new_series"])


def columns_at(dataset: Dataset, at: int) -> list[str]:
    """The columns that it had when the entry at this position was logged."""
    entry = next((each for each in reversed(dataset.entries["append"]) if each.at < at), None)
    return list(dataset.log.body(entry)["columns"]) if entry else []


def _open(dataset: Dataset, entry: Entry, columns: Collection[str | None]) -> Batch:
    log = dataset.log
    body = log.body(entry)
    blobs = {role: log.blob(entry, role) for role in body["blobs"] if column_of(role) in columns}
    if len(blobs) == len(body["blobs"]):
        dataset.batches[entry.at] = body["new_series"], blobs
    return body["new_series"], blobs


def history_of(dataset: Dataset, columns: Collection[str] | None = None) -> History:
    """These columns, by default all. No other column's blobs are opened."""
    wanted = dataset.extent["columns"] if columns is None else sorted(columns)
    opened, known, entries = {None, *wanted}, dataset.batches, dataset.entries["append"]
    batches = [known.get(entry.at) or _open(dataset, entry, opened) for entry in entries]
    return read_history(dataset.calendar.frequency, [entry.at for entry in entries], batches, wanted)


def early_batches(dataset: Dataset, history: History, times: Times, now: float) -> dict[int, int]:
    """The batches that hold a period which had not closed, with the last period that had.

    A value is early if the token over its entry, or the reader's own clock, precedes its period's close.
    """
    calendar, last = dataset.calendar, history.last_periods
    limits = dict.fromkeys(
        np.flatnonzero(last > calendar.last_closed(now)).tolist(), calendar.last_closed(now)
    )
    if times.attestations:
        for number, (at, period) in enumerate(zip(history.entries.tolist(), last.tolist(), strict=True)):
            if (attested := times.attested(at)) < min(now, calendar.closes(period)):
                limits[number] = calendar.last_closed(attested)
    return limits


def without_void(dataset: Dataset, history: History, times: Times, now: float) -> tuple[History, Ints]:
    """The history as it counts, and the periods whose early values were not appended again."""
    return history.without(early_batches(dataset, history, times, now))
