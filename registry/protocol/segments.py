"""Which segment each window belongs to. It follows from the order of entries and from attested times."""

from dataclasses import dataclass

import numpy as np

from registry.data.panel import Bools, Floats, Ints
from registry.protocol.catalogue import Experiment
from registry.protocol.facts import withdrawn_at
from registry.protocol.play import Played
from registry.protocol.times import NEVER, Times

SEGMENTS = ("in_sample", "holdout", "interim", "self_dated", "prospective")
LATER = SEGMENTS[2:]
FORWARD = SEGMENTS[3:]


@dataclass(frozen=True)
class Segments:
    """Masks and times over the windows of a schedule."""

    windows: dict[str, Bools]
    dropped: int  # windows that straddle the cut or the holdout's end
    live: Bools  # later windows that opened before any withdrawal
    after_freeze: Bools  # live windows that fell due after the attested freeze
    late: Bools
    unwitnessed: Bools  # prospective, but not cosigned before they fell due


def _attested(times: Times, entries: Ints, wanted: Bools, *, witnessed: bool = False) -> Floats:
    moments = np.full(len(entries), NEVER)
    moments[wanted] = list(map(times.witnessed if witnessed else times.attested, entries[wanted].tolist()))
    return moments


def _determined_by(played: Played, replayed: bool) -> Ints:
    """For each window, the last entry that determines its call. For one with no call, that is the freeze."""
    book, card, plan = played.book, played.card, played.plan
    needs = np.where(book.made, np.maximum(book.needs, plan.at), plan.at)
    if replayed and len(played.history.series) > 1:
        # A series could be added, with its history, after it was seen to win.
        arrivals = played.history.series_arrivals(plan.terms.outcome_columns)
        new = arrivals > plan.at
        entered = np.where(card.held[:, new], arrivals[new], -1).max(axis=1, initial=-1)
        needs[: len(entered)] = np.maximum(needs[: len(entered)], np.where(card.made, entered, -1))
    if card.keeps:  # a window with no call holds the position of the last that had one
        needs = needs[np.maximum.accumulate(np.where(book.made, np.arange(len(needs)), 0))]
    return np.asarray(needs)


def assign(played: Played, experiment: Experiment, times: Times, replayed: bool) -> Segments:
    plan, schedule, book = played.plan, played.schedule, played.book
    calendar, later = plan.calendar, schedule.later & bool(experiment.freeze)
    opened, closed = np.zeros((2, len(schedule)))
    opened[later] = list(map(calendar.opens_after, schedule.opens[later].tolist()))
    closed[later] = list(map(calendar.closes, schedule.ends[later].tolist()))
    due = opened + (plan.terms.deadline or 0)
    live = later & (opened < withdrawn_at(experiment, times))

    needs = _determined_by(played, replayed)
    prospective = live & (_attested(times, needs, live) < due)
    if plan.terms.deadline:  # a deadline buys time only while the answer is not in the log
        arrivals = np.append(
            played.history.row_arrivals(plan.terms.outcome_columns), needs.max(initial=0) + 1
        )
        prospective &= needs < arrivals[np.searchsorted(played.history.periods, schedule.ends)]
    interim = live & ~prospective & (opened < times.claimed(experiment.freeze or experiment.draft))
    has_rule = plan.terms.calls_from != "submitted"
    windows = {
        "in_sample": schedule.in_sample & has_rule,
        "holdout": schedule.holdout & has_rule,
        "interim": interim,
        "self_dated": live & ~prospective & ~interim,
        "prospective": prospective,
    }
    with_inputs = live & book.made & (book.inputs >= 0)
    by_own_entry = prospective & book.made & (not replayed)
    return Segments(
        windows=windows,
        dropped=len(played.closed(schedule.between & ~schedule.holdout & has_rule)),
        live=live,
        after_freeze=live & (times.attested(plan.at) < due),
        late=with_inputs & (_attested(times, book.inputs, with_inputs) > np.maximum(closed, due)),
        unwitnessed=by_own_entry & (_attested(times, needs, by_own_entry, witnessed=True) >= due),
    )
