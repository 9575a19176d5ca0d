"""What an append's body says of its observations, against the observations themselves.

Reports and timelines read the bodies, so a false one could hide a column, a period or a revision.
"""

from collections.abc import Iterator, KeysView

import numpy as np

from registry.data.batch import PERIODS, SERIES, VALUES, column_of
from registry.data.history import Cells, History
from registry.data.panel import MAX_COLUMNS, Ints, has_weekends
from registry.errors import VerificationError
from registry.ledger.entries import Entry
from registry.protocol.catalogue import Dataset


def _check_columns(dataset: Dataset) -> None:
    known: list[str] = []
    sound: KeysView[str] | None = None  # the roles of the append before, which nearly all repeat
    for entry in dataset.entries["append"]:
        body = dataset.log.body(entry)
        if body["columns"] == known and body["blobs"].keys() == sound:
            continue
        sound = body["blobs"].keys()
        columns, roles = body["columns"], body["blobs"].keys() - {PERIODS, SERIES}
        brought = {role.removeprefix(VALUES) for role in roles if role.startswith(VALUES)}
        if (
            columns[: len(known)] != known
            or sorted(columns[len(known) :]) != sorted(brought.difference(known))
            or len(columns) > MAX_COLUMNS
            or not set(map(column_of, roles)) <= set(columns)
        ):
            raise VerificationError(f"The columns that {entry} lists are not those that were appended.")
        known = columns


def _repeats(cells: Cells, history: History) -> tuple[Ints, Ints]:
    """The batch and series of each value for a cell that already had one."""
    filled = np.zeros((len(history.periods), len(history.series)), bool)
    filled[cells.rows, cells.series] = True
    if np.count_nonzero(filled) == len(cells.rows):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    keys = cells.rows.astype(np.int64) * len(history.series) + cells.series
    order = np.argsort(keys, kind="stable")
    again = np.flatnonzero(np.diff(keys[order]) == 0)
    earlier, batches = (
        np.searchsorted(cells.starts, order[each], "right") - 1 for each in (again, again + 1)
    )
    if (twice := earlier == batches).any():
        at = history.entries[batches[twice.argmax()]]
        raise VerificationError(f"The observations of entry {at} give one cell two values.")
    return batches, cells.series[order[again + 1]].astype(np.int64)


def replacements(history: History) -> tuple[Ints, Ints]:
    """For each batch, how many values it replaced: in all, and outside the series that it rescaled."""
    everywhere, unscaled = np.zeros((2, len(history.entries)), np.int64)
    for cells in history.columns.values():
        batches, series = _repeats(cells, history)
        plain = np.ones(len(batches), bool)
        for batch, factors in cells.factors.items():
            plain[batches == batch] = factors[series[batches == batch]] == 1
        everywhere += np.bincount(batches, minlength=len(everywhere))
        unscaled += np.bincount(batches[plain], minlength=len(unscaled))
    return everywhere, unscaled


def _stated(dataset: Dataset, field: str) -> Ints:
    return np.array([dataset.log.body(entry)[field] for entry in dataset.entries["append"]], np.int64)


def _misstated(dataset: Dataset, history: History) -> Iterator[tuple[Entry, str]]:
    entries, label = dataset.entries["append"], dataset.calendar.label
    for entry, last in zip(entries, np.maximum.accumulate(history.last_periods).tolist(), strict=True):
        if dataset.log.body(entry)["last"] != label(last):
            yield entry, "last"
    if dataset.extent["first"] != label(history.periods[0]):
        yield entries[-1], "first"
    if dataset.extent["weekends"] != (history.frequency == "daily" and has_weekends(history.periods)):
        yield entries[-1], "weekends"
    values = sum(np.diff(cells.starts) for cells in history.columns.values())
    for batch in np.flatnonzero(values - replacements(history)[0] > _stated(dataset, "added")).tolist():
        yield entries[batch], "added"


def check_appends(dataset: Dataset, history: History) -> None:
    """Raises VerificationError. `history` may hold only some columns, or none, so counts are lower bounds."""
    _check_columns(dataset)
    for entry, field in _misstated(dataset, history):
        raise VerificationError(f"The field {field!r} of {entry} is not what its observations give.")


def hidden_revision(dataset: Dataset, counted: History) -> Entry | None:
    """The first append that replaces more values than it admits. `counted` must be without void values."""
    hiding = np.flatnonzero(replacements(counted)[1] > _stated(dataset, "revised"))
    return dataset.entries["append"][hiding[0]] if len(hiding) else None
