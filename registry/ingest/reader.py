"""Reads files, streams and DataFrames as one vintage of observations.

Nothing is guessed: what the cells, the options and the remembered layout leave open is an InputError that
names the option which settles it. Comparing with the log, and the clock, are left to the caller.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from registry.data.panel import Observations
from registry.data.periods import DAY, Frequency, format_period
from registry.errors import InputError
from registry.ingest.account import Account
from registry.ingest.aggregation import aggregate, place_moments
from registry.ingest.dates import readings
from registry.ingest.frequency import (
    note_odd_days,
    one_grain,
    row_frequency,
    running_period,
    settle_frequency,
)
from registry.ingest.layout import Layout, decode_layout
from registry.ingest.merging import merge, without_unused_names
from registry.ingest.options import Aggregate, ReadOptions, shown
from registry.ingest.part import Part, read_part
from registry.ingest.series import sole_ticker
from registry.ingest.sources import Source
from registry.ingest.spacing import distinct, on_weekend, periods_of

__all__ = ["Reading", "Source", "read"]

_STEPS = 1_000  # of progress, for each source


@dataclass(frozen=True)
class Reading:
    observations: Observations  # every row has a value, and every value is finite or NaN
    frequency: Frequency
    aggregate: Aggregate | None
    layout: dict[str, Any]  # to be handed back as `remembered`
    headers: dict[str, str]  # by column name
    rows: int  # the sources' rows that have a date
    skipped: list[tuple[str, str]]  # where, and why
    notes: list[str]
    tickers: list[str]  # all that a dataset of one series has been given, the remembered one first
    partial: list[int]  # periods that were left out because the rows show them unfinished


def _check_settled(options: ReadOptions, old: Layout) -> None:
    if old.frequency and options.frequency not in (None, old.frequency):
        raise InputError(
            f"The dataset is {old.frequency}, so --frequency cannot be {options.frequency}.",
            "Start a new dataset.",
        )
    if old.frequency and options.aggregate not in (None, old.aggregate):
        how = f"with --aggregate {old.aggregate}" if old.aggregate else "without --aggregate"
        raise InputError(f"The dataset was begun {how}, and that is fixed.", "Start a new dataset.")


def _check_columns(parts: Sequence[Part], asked: bool) -> None:
    """A file may lack a column only if it holds other columns altogether, and another file has that one."""
    for part in parts:
        for name, header in part.selection.absent.items():
            holders = [other for other in parts if name in other.columns]
            if holders and part.columns and all(part.columns.keys().isdisjoint(o.columns) for o in holders):
                continue
            what = shown(header, 200) if isinstance(header, str) else f"{header} in a table of the same shape"
            origin = "--column asks for as" if asked else "this dataset reads as"
            raise InputError(
                f"{part.table.grid.source} has no column {what}, which {origin} {name}. "
                f"{part.table.list_headers()}",
                f"Name the right one with --column {name}=HEADER."
                if asked
                else "If it was renamed or is not wanted, say what to read with --column NAME=HEADER.",
            )


def _tickers(parts: Sequence[Part], old: Layout, new: Layout) -> list[str]:
    """The distinct ones, whatever their case. The last that was given is remembered."""
    found = {}
    for ticker in filter(None, [old.ticker, *(sole_ticker(part.table) for part in parts)]):
        found[ticker.upper()] = new.ticker = ticker
    return list(found.values())


def _by_period(
    parts: Sequence[Part], frequency: Frequency, old: Layout, new: Layout, account: Account
) -> tuple[Observations, list[int]]:
    days = distinct(when.day for part in parts for when in part.typical_dates if when.grain == "daily")
    running = running_period(days, frequency)
    if running is not None:
        account.note(
            f"Left out, since a second row shows it still running: {format_period(running, frequency)}."
        )
    elif len(days):
        note_odd_days(days, frequency, old.weekends, account)
    if frequency == "daily" and new.weekends is None and len(days) >= 5:
        new.weekends = bool(on_weekend(days).any())
    slots = [
        periods_of(np.array([when.day for when in part.dates]), frequency).astype(np.int32) for part in parts
    ]
    rows = merge(parts, slots, partial(format_period, frequency=frequency), running)
    return rows, [] if running is None else [running]


def _aggregated(
    parts: Sequence[Part], frequency: Frequency, how: Aggregate, new: Layout, account: Account
) -> tuple[Observations, list[int]]:
    dates = [when for part in parts for when in part.valued_dates]
    days, found = distinct(when.day for when in dates), row_frequency(parts, frequency, new.aggregated_from)
    if found != frequency:
        new.aggregated_from = new.aggregated_from or found
    if found in ("daily", None):
        new.weekends = bool(new.weekends or 10 * np.count_nonzero(on_weekend(days)) > len(days))
    seconds = distinct(when.day * DAY + when.second for when in dates)
    slots = [
        np.searchsorted(seconds, [when.day * DAY + when.second for when in part.dates]).astype(np.int32)
        for part in parts
    ]
    rows = merge(parts, slots, lambda slot: format_period(int(seconds[slot] // DAY), "daily"), None)
    return aggregate(
        rows, place_moments(seconds, found, frequency, bool(new.weekends)), frequency, how, account
    )


def read(
    sources: Sequence[Source],
    options: ReadOptions,
    remembered: Mapping[str, Any] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> Reading:
    """Reads the sources as one vintage. Raises InputError.

    `remembered` is the layout of the dataset's last reading. `progress` is given the work done and its total.
    """
    old = decode_layout(remembered)
    _check_settled(options, old)
    if not sources:
        raise InputError("There is no file to read.")
    new, account, how = deepcopy(old), Account(), options.aggregate or old.aggregate
    parts: list[Part] = []

    def report(share: float) -> None:
        if progress:
            progress(int((len(parts) + share) * _STEPS), len(sources) * _STEPS)

    try:
        for source in sources:
            part = read_part(source, options, old, new, account, report)
            parts.append(one_grain(part, options.frequency or old.frequency, bool(how), account))
            report(0)
    finally:
        readings.cache_clear()
    _check_columns(parts, bool(options.asked))
    if not any(len(part.codes) for part in parts):
        raise InputError(f"{parts[0].table.grid.source} has no values in {', '.join(parts[0].columns)}.")
    frequency = settle_frequency(parts, options.frequency, old, bool(how))
    new.frequency, new.aggregate = frequency, how
    tickers = [] if new.panel else _tickers(parts, old, new)
    if how:
        rows, unfinished = _aggregated(parts, frequency, how, new, account)
    else:
        rows, unfinished = _by_period(parts, frequency, old, new, account)
    return Reading(
        observations=without_unused_names(rows),
        frequency=frequency,
        aggregate=how,
        layout=new.encode(),
        headers={name: header for part in parts for name, header in part.selection.headers.items()},
        rows=sum(part.table.size for part in parts),
        skipped=account.listed_skips(),
        notes=account.listed_notes(),
        tickers=tickers,
        partial=unfinished,
    )
