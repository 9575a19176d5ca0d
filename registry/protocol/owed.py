"""The calls that a frozen rule's owner has yet to log.

They follow from the log alone, void values included, so that a verifier can remake them whomever it trusts.
"""

from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from registry.data.panel import Bools
from registry.ledger.entries import Body
from registry.protocol.books import Book, RuleBook
from registry.protocol.frames import Frames
from registry.protocol.logged_calls import encode_calls
from registry.protocol.reads import Holdout
from registry.protocol.schedule import Schedule
from registry.protocol.study import Study
from registry.scoring.callers import RunCode


class Owed(NamedTuple):
    body: Body
    blobs: dict[str, bytes]
    schedule: Schedule
    book: Book
    windows: Bools  # those that it holds calls for


def owes_holdout(study: Study) -> bool:
    openings = Holdout.of(study.catalogue, study.experiment).openings
    if study.submitted or not openings:
        return False
    entries = study.experiment.entries["calls"]
    since = entries[bisect(entries, openings[0].entry) :]
    return all(study.log.body(entry)["part"] != "holdout" for entry in since)


def _later_since(study: Study) -> int | None:
    """The vintage through which later calls are logged, or None if not even the freeze's are."""
    for entry in reversed(study.experiment.entries["calls"]):
        if (body := study.log.body(entry))["part"] == "later":
            return int(body["through"])
    return None


def _owed(study: Study, part: str, through: int, schedule: Schedule, book: RuleBook, windows: Bools) -> Owed:
    body, blobs = encode_calls(study.entry.at, part, through, book.bases[windows], book.calls[windows])
    return Owed(body, blobs, schedule, book, windows)


def holdout_calls(study: Study, run: RunCode | None) -> Owed:
    plan, schedule = study.plan, study.schedule(study.history)
    frame = Frames(study.history, study.terms, plan.first).at(plan.at)
    book = RuleBook(schedule, len(study.history.series), study.caller(run))
    book.see(frame, schedule.between)
    return _owed(study, "holdout", frame.through, schedule, book, book.made)


def later_calls(study: Study, run: RunCode | None, last_origin: float) -> Iterator[Owed]:
    """What each vintage fixes, from the first whose calls are not logged. Some may hold no call."""
    since = _later_since(study)
    if since is not None and since >= study.dataset.entries["append"][-1].at:
        return
    plan, schedule = study.plan, study.schedule(study.history)
    book = RuleBook(schedule, len(study.history.series), study.caller(run))
    frames = Frames(study.history, study.terms, plan.first)
    start = frames.at(plan.at if since is None else since)
    seen = int(start.panel.periods.max(initial=plan.first - 1))
    wanted, consulted = schedule.later & (schedule.opens <= last_origin), since is None
    if since is None:
        book.see(start, wanted)
        yield _owed(study, "later", start.through, schedule, book, book.made.copy())
    for frame in frames.later():
        if frame.touched <= seen and not consulted:  # only a change to the past can meet a logged call
            wanted, consulted = wanted & ~study.logged_book(schedule).made, True
        before = book.made.copy()
        book.see(frame, wanted)
        yield _owed(study, "later", frame.through, schedule, book, np.logical_xor(book.made, before))
