"""Settles the frequency of the rows, and points out dates that do not suit it."""

from collections.abc import Sequence

import numpy as np

from registry.data.panel import Ints
from registry.data.periods import FREQUENCIES, Frequency, format_period
from registry.errors import InputError
from registry.ingest.account import Account
from registry.ingest.dates import When
from registry.ingest.layout import Layout
from registry.ingest.part import Part
from registry.ingest.spacing import (
    coverage,
    distinct,
    first_days,
    is_finer,
    on_weekend,
    periods_of,
    spacing,
    weekdays,
)

_CHOICES = "Pass --frequency with one of daily, weekly, monthly, quarterly or yearly."
_EARLY = {"weekly": 3, "monthly": 5, "quarterly": 7, "yearly": 7}  # days before a period's end


def one_grain(part: Part, frequency: Frequency | None, aggregated: bool, account: Account) -> Part:
    """Where years, quarters and months share a column, keeps the rows of one of them."""
    present = {when.grain for when in part.valued_dates}
    grains = [grain for grain in FREQUENCIES if grain in present]
    source = part.table.grid.source
    if len(grains) > 1 and "daily" not in grains:
        if frequency is None:
            raise InputError(f"{source} has {' and '.join(grains)} rows.", "Choose with --frequency.")
        kept = frequency if frequency in grains and not aggregated else grains[0]
        wanted = np.array([when.grain == kept for when in part.dates])[part.codes]
        rows = {part.row(i): part.dates[part.codes[i]].grain for i in np.flatnonzero(~wanted).tolist()}
        account.skip_lines(
            part.table.grid, [(part.table.line(r), f"{grain} rows") for r, grain in rows.items()]
        )
        return part.keep(wanted)
    return part


def _own_frequency(dates: Sequence[When]) -> Frequency | None:
    days, grains = distinct(when.day for when in dates), {when.grain for when in dates}
    found, grain = spacing(days), max(grains, key=FREQUENCIES.index)
    if grain == "daily" or (len(grains) > 1 and coverage(days, grain) == 0):
        return found
    if found and len(days) > 2 and is_finer(grain, found):
        # Quarters and years are often labelled with one of their months.
        offsets = periods_of(days, grain) - periods_of(first_days(periods_of(days, found), found), grain)
        return grain if np.ptp(offsets) else found
    return grain


def settle_frequency(
    parts: Sequence[Part], asked: Frequency | None, old: Layout, aggregated: bool
) -> Frequency:
    """The dataset's frequency. Raises InputError where it is unclear, or where a file has another."""
    dated = [(part, dates) for part in parts if (dates := part.typical_dates)]
    frequency = asked or old.frequency
    if frequency is None:
        if aggregated:
            raise InputError("--aggregate needs to know which periods to make.", _CHOICES)
        every = [when for _, dates in dated for when in dates]
        if (frequency := _own_frequency(every)) is None:
            few = len({when.day for when in every}) < 3
            cause = "there are too few dates" if few else "the dates are not evenly spaced"
            raise InputError(
                f"The frequency of {dated[0][0].table.grid.source} is unclear: {cause}.", _CHOICES
            )
    for part, dates in dated:
        source, days = part.table.grid.source, distinct(when.day for when in dates)
        for code, when in enumerate(part.dates):
            if is_finer(frequency, when.grain) and (rows := part.codes == code).any():
                where = part.table.where(part.row(int(rows.argmax())))
                raise InputError(
                    f"{where} holds a {when.grain} period, but the data is {frequency}.",
                    "Correct that date, or check --frequency.",
                )
        own = _own_frequency(dates)
        if aggregated or own is None or own == frequency:
            continue
        if (
            is_finer(own, frequency)
            and (len(days) > 2 or dates[0].grain != "daily")
            and coverage(days, frequency) == 0
        ):
            raise InputError(
                f"{source} has {own} rows, but the data is {frequency}.",
                "A new dataset can combine them with --aggregate last, mean or sum.",
            )
        if is_finer(frequency, own) and not asked and len(days) > 3 and dates[0].grain == "daily":
            raise InputError(
                f"{source} has {own} rows, but the data is {frequency}.",
                f"If each row really is one {frequency} value, pass --frequency {frequency}.",
            )
    return frequency


def row_frequency(
    parts: Sequence[Part], frequency: Frequency, remembered: Frequency | None
) -> Frequency | None:
    """The frequency of rows that are to be aggregated. None where they are irregular."""
    grains = sorted({when.grain for part in parts for when in part.valued_dates})
    if len(grains) > 1:
        raise InputError(f"--aggregate cannot combine {' and '.join(grains)} rows.", "Append them apart.")
    found: Frequency | None = grains[0]
    if found == "daily":
        days = distinct(when.day for part in parts for when in part.typical_dates)
        seen = spacing(days) if len(days) > 2 else remembered or "daily"
        found = remembered or seen
        if remembered and (coverage(days, remembered) == 0 or (len(days) > 3 and seen not in (None, found))):
            raise InputError(f"This dataset is made from {remembered} rows, and these are not {remembered}.")
    if found and is_finer(frequency, found):
        raise InputError(f"The rows are {found}, so --aggregate cannot make {frequency} periods of them.")
    return found


def running_period(days: Ints, frequency: Frequency) -> int | None:
    """The last period, if it alone has a second row: vendors add the latest quote to a running period."""
    periods = periods_of(days, frequency)
    if len(periods) > 2 and np.flatnonzero(np.diff(periods) == 0).tolist() == [len(periods) - 2]:
        return int(periods[-1])
    return None


def note_odd_days(days: Ints, frequency: Frequency, weekends: bool | None, account: Account) -> None:
    """`days` are distinct and ascending. `weekends` says whether earlier files had rows on weekends."""
    if frequency == "daily":
        odd = days[on_weekend(days)]
        sundays_only = len(days) > 4 and not np.isin(weekdays(days), (4, 5)).any()
        if len(odd) and (weekends is False or sundays_only or 10 * len(odd) < len(days)):
            account.note(
                f"Rows fall on weekends ({len(odd):,}, from {format_period(int(odd[0]), 'daily')}), "
                "though the series keeps to weekdays. Check the dates and their time zone."
            )
        return
    periods = periods_of(days, frequency)
    since, until = days - first_days(periods, frequency), first_days(periods + 1, frequency) - 1 - days
    if frequency == "weekly" and not until.any():
        account.note("Each Sunday was read as the last day of its week, which runs from Monday.")
    usual = len(days) > 1 and abs(since[-1] - np.median(since[:-1])) <= (0 if frequency == "weekly" else 3)
    labels_start = len(days) == 1 and since[-1] == 0
    if until[-1] >= _EARLY[frequency] and not usual and not labels_start:
        account.note(
            f"The last row is dated {format_period(int(days[-1]), 'daily')}, {until[-1]} days before the end "
            f"of {format_period(int(periods[-1]), frequency)}. Check that it is that period's final value."
        )
