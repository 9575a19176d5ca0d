"""Calls as the log holds them: a rule's in `calls` entries, and submitted ones in `call` entries."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from registry.data.panel import Floats, Ints
from registry.errors import InputError, VerificationError
from registry.ledger.entries import MAX_BODY, Body, Entry, canonical
from registry.ledger.log import Log
from registry.ledger.strict_json import decode_object
from registry.protocol.bodies import is_number
from registry.protocol.books import Book, RuleBook
from registry.protocol.frames import Frame
from registry.protocol.schedule import Plan, Schedule
from registry.scoring.callers import Caller, normalise

CALLS, CALL = "calls", "call"


def encode_calls(
    fit: int, part: str, through: int, bases: Ints, calls: Floats
) -> tuple[Body, dict[str, bytes]]:
    """A body and its blob: for each call, the last period that it reads and then a number for each series."""
    table = np.column_stack([bases, calls]).astype("<f8")
    return {"fit": fit, "part": part, "through": through, "width": calls.shape[1]}, {CALLS: table.tobytes()}


class LoggedBook(Book):
    """A rule's calls, taken from the log. Each earns credit by its own entry."""

    def __init__(
        self, log: Log, entries: Sequence[Entry], plan: Plan, schedule: Schedule, width: int
    ) -> None:
        super().__init__(len(schedule), width)
        self.through: Ints = np.full(len(schedule), -1)  # the vintage that each says it was made from
        self.strays = 0  # calls for no window of this schedule
        self._ends = plan.until is not None
        bases = schedule.bases(plan.lead)
        by_width: dict[int, list[Entry]] = {}
        for entry in entries:
            if (body := log.body(entry))["fit"] == plan.at:
                by_width.setdefault(body["width"], []).append(entry)
        for size, group in by_width.items():
            self._read(log, group, size, bases)
        if plan.terms.kind != "ranking" and self.made.any():  # ranks would be turned over
            self.calls[self.made] = _final(plan, [""] * width, self.calls[self.made])
        elif ((self.calls < 1) | (self.calls > width)).any():
            raise VerificationError("A logged rank is no place among the series.")

    def _read(self, log: Log, entries: list[Entry], width: int, bases: Ints) -> None:
        blobs = [log.blob(entry, CALLS) for entry in entries]
        counts, rest = np.divmod([len(blob) for blob in blobs], 8 * (width + 1))
        if rest.any() or not 0 < width <= self.calls.shape[1]:
            raise VerificationError(f"The calls of {entries[int(rest.argmax())]} are malformed.")
        table = np.frombuffer(b"".join(blobs), "<f8").reshape(-1, width + 1)
        if np.isinf(table).any():
            raise VerificationError("A logged call is not finite.")
        windows = np.searchsorted(bases, table[:, 0])
        placed = np.append(bases, np.nan)[windows] == table[:, 0]
        # A holiday can push the end of a daily window past `until` after its call was logged.
        self.strays += int(np.count_nonzero(~placed & ~(self._ends & (windows == len(bases)))))
        windows = windows[placed]
        if np.bincount(windows).max(initial=0) > 1 or self.made[windows].any():
            raise VerificationError("Two calls are logged for one window.")
        self.enter(windows, table[placed, 1:])
        self.needs[windows] = self.inputs[windows] = np.repeat([entry.at for entry in entries], counts)[
            placed
        ]
        self.through[windows] = np.repeat([log.body(entry)["through"] for entry in entries], counts)[placed]


class VouchedBook(RuleBook):
    """Logged calls, credited as if replayed. It is for those who made them, or have run the code that did."""

    def __init__(
        self, schedule: Schedule, caller: Caller, on_trust: Collection[str], logged: LoggedBook
    ) -> None:
        super().__init__(schedule, logged.calls.shape[1], caller, on_trust)
        self._logged = logged

    def _compute(self, frame: Frame, windows: Ints, origins: Ints) -> Floats:
        made_by_now = self._logged.through[windows] <= frame.through
        return np.where(made_by_now[:, None], self._logged.calls[windows], np.nan)


def encode_call(values: Mapping[str, float]) -> dict[str, bytes]:
    return {CALL: canonical(dict(values))}


def _final(plan: Plan, series: Sequence[str], raw: Floats) -> Floats:
    try:
        return normalise(plan.terms, tuple(series), raw)
    except InputError as error:
        raise VerificationError(f"A logged call is not valid. {error.message}") from error


def submitted_book(
    log: Log, calls: Sequence[tuple[Entry, int]], plan: Plan, schedule: Schedule, series: Sequence[str]
) -> Book:
    """From each entry with the period that it is for.

    A holiday can put two daily calls in one window. The first stands, so that the choice is never the owner's.
    """
    book = Book(len(schedule), len(series))
    numbers = {name: number for number, name in enumerate(series)}
    if len({period for _, period in calls}) < len(calls):
        raise VerificationError("Two calls are logged for one window.")
    for entry, period in calls:
        values = decode_object(log.blob(entry, CALL), f"The call of {entry}", MAX_BODY)
        if not values or not all(name in numbers and is_number(value) for name, value in values.items()):
            raise VerificationError(f"The call of {entry} is malformed.")
        window = schedule.window_from(period)
        if window < len(schedule) and schedule.later[window] and not book.made[window]:
            book.calls[window, [numbers[name] for name in values]] = list(values.values())
            book.made[window] = True
            book.needs[window] = book.inputs[window] = entry.at
    if book.made.any():
        book.calls[book.made] = _final(plan, series, book.calls[book.made])
    return book
