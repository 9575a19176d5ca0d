"""Every call that may be shown, one to a row, with its baseline and outcome."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from registry.protocol.replay import Replay

COLUMNS = ("origin", "first", "last", "segment", "series", "call", "baseline", "outcome")
Table = dict[str, NDArray[Any]]


def call_table(found: Replay, latest: int | None = None) -> Table:
    """Columns by name, NaN where there is none; with `latest`, for that many windows at most.

    A single series has a row for each window, missed or not. A panel has one for each series held.
    """
    played = found.played
    schedule, book, closed = played.schedule, played.book, played.schedule.closed
    segment = np.full(len(schedule), "", object)
    for name in found.shown:
        segment[found.segments.windows[name]] = name
    listed = (segment != "") & (np.arange(len(schedule)) < closed)
    listed[found.pending] = True
    windows = np.flatnonzero(listed)[-latest if latest else 0 :]

    names = np.array(played.history.series, object)
    order = np.argsort(names, kind="stable")
    past = windows[windows < closed]
    outcomes = np.full((len(windows), len(names)), np.nan)
    outcomes[: len(past)] = played.outcomes.value[past]
    cells = np.ones(outcomes.shape, bool)
    if len(names) > 1:
        cells[: len(past)] = played.card.held[past]
        cells[len(past) :] = played.card.kind.chosen(book.calls[windows[len(past) :]])
    places, series = np.nonzero(cells[:, order])
    series, rows = order[series], windows[places]

    periods = schedule.timeline[schedule.origins[windows[0]] :] if len(windows) else schedule.timeline[:0]
    labels = np.array(list(map(found.label, periods.tolist())), object)
    columns = [
        labels[np.searchsorted(periods, each[windows])][places]
        for each in (schedule.opens, schedule.starts, schedule.ends)
    ]
    columns += [
        segment[rows],
        names[series],
        book.calls[rows, series],
        played.baseline_book.calls[rows, series],
    ]
    columns.append(outcomes[places, series])
    return dict(zip(COLUMNS, columns, strict=True))
