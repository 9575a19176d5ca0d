"""Every value that a dataset ever held, in the order logged.

Batches come from a log that may be a stranger's, so their sizes and numbers are checked here. A vintage is
read from a history with `vintage.Vintage`.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from registry.data.batch import FACTORS, PERIODS, SERIES, VALUES
from registry.data.panel import MAX_CELLS, MAX_SERIES, Bools, Codes, Floats, Ints
from registry.data.periods import Frequency, bounds
from registry.errors import VerificationError

ABSENT = np.iinfo(np.int64).max  # the arrival of what never arrived


Batch = tuple[list[str], dict[str, bytes]]  # the series that it is the first to name, and its blobs by role


@dataclass(frozen=True)
class Cells:
    """One column's values. Those of batch b are `starts[b]` to `starts[b + 1]`; none is NaN."""

    starts: Ints
    rows: Codes
    series: Codes
    values: Floats
    factors: Mapping[int, Floats]  # by batch: what it multiplies each series' earlier values by

    def kept(self, keep: Bools) -> "Cells":
        starts = np.searchsorted(np.flatnonzero(keep), self.starts)
        return Cells(starts, self.rows[keep], self.series[keep], self.values[keep], self.factors)

    def reach(self) -> tuple[Ints, Ints]:
        """The first and last row of each batch; ABSENT and -1 where it has none."""
        filled = np.diff(self.starts) > 0
        first, last = np.full(len(filled), ABSENT), np.full(len(filled), -1)
        first[filled] = np.minimum.reduceat(self.rows, self.starts[:-1][filled])
        last[filled] = np.maximum.reduceat(self.rows, self.starts[:-1][filled])
        return first, last


@dataclass(frozen=True)
class History:
    frequency: Frequency
    periods: Ints  # of the rows: every period from the first to the last, but only the days that were logged
    series: tuple[str, ...]
    entries: Ints  # the position of each batch
    last_periods: Ints  # of each batch, in any column
    columns: Mapping[str, Cells]

    def batches_through(self, at: int) -> int:
        return int(np.searchsorted(self.entries, at, side="right"))

    def _first_entry(self, cells: Cells, keys: Codes, count: int) -> Ints:
        first = np.full(count, ABSENT)
        np.minimum.at(first, keys, np.repeat(self.entries, np.diff(cells.starts)))
        return first

    def row_arrivals(self, columns: Collection[str]) -> Ints:
        """For each row, the first entry by which all of these columns had a value in it."""
        each = [self._first_entry(cells, cells.rows, len(self.periods)) for cells in self._of(columns)]
        return np.asarray(np.max(each, axis=0))

    def series_arrivals(self, columns: Collection[str]) -> Ints:
        """For each series, the first entry by which all of these columns had a value for it."""
        each = [self._first_entry(cells, cells.series, len(self.series)) for cells in self._of(columns)]
        return np.asarray(np.max(each, axis=0))

    def _of(self, columns: Collection[str]) -> list[Cells]:
        return [self.columns[column] for column in columns]

    def without(self, limits: Mapping[int, int]) -> tuple["History", Ints]:
        """Drops the values of each listed batch that lie after its limit.

        Also gives the periods in which a dropped value was never appended again.
        """
        if not limits:
            return self, self.periods[:0]
        allowed = np.full(len(self.entries), len(self.periods))
        allowed[list(limits)] = np.searchsorted(self.periods, list(limits.values()), side="right")
        columns, void = {}, np.zeros(len(self.periods), bool)
        for name, cells in self.columns.items():
            keep = cells.rows < np.repeat(allowed, np.diff(cells.starts))
            stands = np.ones((len(self.periods), len(self.series)), bool)
            stands[cells.rows, cells.series] = keep
            void |= ~stands.all(axis=1)
            columns[name] = cells.kept(keep)
        return replace(self, columns=columns), self.periods[void]


class _Batches:
    """Batches side by side, so that a role is checked and decoded for all of them at once."""

    def __init__(self, entries: Sequence[int], batches: Sequence[Batch]) -> None:
        self.entries = np.array(entries, np.int64)
        self.blobs = [blobs for _, blobs in batches]
        self.series = tuple(chain.from_iterable(new for new, _ in batches))
        self.widths = np.cumsum([len(new) for new, _ in batches])  # how many series there are with each
        self.roles = set(chain.from_iterable(self.blobs))
        self.counts = self._parts(PERIODS)[1] // 4

    def _parts(self, role: str) -> tuple[list[bytes], Ints]:
        parts = [blobs.get(role, b"") for blobs in self.blobs]
        return parts, np.fromiter(map(len, parts), np.int64, len(parts))

    def joined(self, role: str, counts: Ints, width: int, *, optional: bool = False) -> tuple[bytes, Bools]:
        """One role's blobs end to end, and which batches have any."""
        parts, lengths = self._parts(role)
        wrong = (lengths != counts * width) & ((lengths > 0) | (not optional))
        if wrong.any():
            at = self.entries[wrong.argmax()]
            raise VerificationError(
                f"The observations of entry {at} are malformed: {role} has the wrong length."
            )
        return b"".join(filter(None, parts)), lengths > 0

    def factors(self, column: str) -> dict[int, Floats]:
        if FACTORS + column not in self.roles:
            return {}
        data, present = self.joined(FACTORS + column, self.widths, 8, optional=True)
        factors = np.frombuffer(data, "<f8")
        if not np.all((factors > 0) & np.isfinite(factors)):
            raise VerificationError(f"The column {column!r} is rescaled by what is not a positive number.")
        each = np.split(factors, np.cumsum(self.widths[present]))
        return dict(zip(np.flatnonzero(present).tolist(), each, strict=False))

    def cells(self, column: str, rows: Codes, series: Codes) -> Cells:
        data, present = self.joined(VALUES + column, self.counts, 8, optional=True)
        values = np.frombuffer(data, "<f8")
        if len(values) < len(rows):
            rows, series = (each[np.repeat(present, self.counts)] for each in (rows, series))
        starts = np.concatenate([[0], np.cumsum(self.counts * present)])
        cells = Cells(starts, rows, series, values, self.factors(column))
        finite = np.isfinite(values)
        if finite.all():
            return cells
        if np.isinf(values).any():
            raise VerificationError(f"The column {column!r} holds a value that is not finite.")
        return cells.kept(finite)


def read_history(
    frequency: Frequency, entries: Sequence[int], batches: Sequence[Batch], columns: Collection[str]
) -> History:
    """Decodes these columns of the batches at these positions. Raises VerificationError."""
    found = _Batches(entries, batches)
    counts, series = found.counts, found.series
    periods = np.frombuffer(found.joined(PERIODS, counts, 4)[0], "<i4")
    earliest, latest = bounds(frequency)
    if not len(periods) or (low := int(periods.min())) < earliest or (high := int(periods.max())) > latest:
        raise VerificationError("A dataset has no periods, or some outside the years 1000 to 2999.")
    if len(set(series)) != len(series) or not 0 < len(series) <= MAX_SERIES:
        raise VerificationError("A dataset has no series, too many, or two of one name.")
    codes = np.zeros(len(periods), np.int32)
    if any(series):
        codes = np.frombuffer(found.joined(SERIES, counts, 4)[0], "<i4")
    starts, filled = (np.cumsum(counts) - counts)[counts > 0], counts > 0
    if codes.min() < 0 or np.any(np.maximum.reduceat(codes, starts) >= found.widths[filled]):
        raise VerificationError("An append numbers a series that it has not named.")
    last_periods = np.full(len(batches), low)
    last_periods[filled] = np.maximum.reduceat(periods, starts)

    rows, axis = periods - np.int32(low), np.arange(low, high + 1)
    if frequency == "daily":
        logged = np.zeros(len(axis), bool)
        logged[rows] = True
        rows, axis = (np.cumsum(logged, dtype=np.int32) - np.int32(1))[rows], axis[logged]
    if len(axis) * len(series) * len(columns) > MAX_CELLS:
        raise VerificationError(f"A dataset has more than {MAX_CELLS:,} cells.")
    cells = {column: found.cells(column, rows, codes) for column in columns}
    return History(frequency, axis, series, found.entries, last_periods, cells)
