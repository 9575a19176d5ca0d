"""A dataset's history, read from its append entries."""

from collections.abc import Collection

from registry.data.batch import column_of
from registry.data.history import Batch, History, read_history
from registry.protocol.catalogue import Dataset
from registry.protocol.times import Times


def series_of(dataset: Dataset) -> list[str]:
    return [name for entry in dataset.entries["append"] for name in dataset.log.body(entry)["new_series"]]


def columns_at(dataset: Dataset, at: int) -> list[str]:
    """The columns that it had when the entry at this position was logged."""
    entry = next((each for each in reversed(dataset.entries["append"]) if each.at < at), None)
    return list(dataset.log.body(entry)["columns"]) if entry else []


def history_of(dataset: Dataset, columns: Collection[str] | None = None) -> History:
    """These columns, by default all. No other column's blobs are opened."""
    log = dataset.log
    wanted = dataset.extent["columns"] if columns is None else sorted(columns)
    opened = {None, *wanted}
    series: list[str] = []
    batches = []
    for entry in dataset.entries["append"]:
        body = log.body(entry)
        series += body["new_series"]
        blobs = {role: log.blob(entry, role) for role in body["blobs"] if column_of(role) in opened}
        batches.append(Batch(entry.at, len(series), blobs))
    return read_history(dataset.calendar.frequency, series, batches, wanted)


def early_batches(dataset: Dataset, history: History, times: Times, now: float) -> dict[int, int]:
    """The batches that hold a period which had not closed, with the last period that had.

    A value is early if the token over its entry, or the reader's own clock, precedes its period's close.
    """
    calendar = dataset.calendar
    closed_now = calendar.last_closed(now)
    limits = {}
    for number, (at, last) in enumerate(
        zip(history.entries.tolist(), history.last_periods.tolist(), strict=True)
    ):
        attested = times.attested(at)
        if last > closed_now or (attested < now and calendar.closes(last) > attested):
            limits[number] = calendar.last_closed(min(attested, now))
    return limits
