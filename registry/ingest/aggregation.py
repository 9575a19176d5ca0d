"""Combines finer rows into periods. A period that the rows cover only in part never becomes a value."""

from dataclasses import dataclass

import numpy as np

from registry.data.panel import Bools, Floats, Ints, Observations
from registry.data.periods import DAY, Frequency, format_period
from registry.errors import InputError
from registry.ingest.account import Account
from registry.ingest.merging import keep_rows
from registry.ingest.options import Aggregate
from registry.ingest.spacing import first_days, periods_of, weekdays_before

_LONGEST_CLOSURE = 14  # days; a longer run without a row is missing data, not a holiday


@dataclass(frozen=True)
class Moments:
    """The distinct moments of the rows, ascending, and what each says of its period's coverage."""

    periods: Ints
    steps: Ints  # a count in which neighbouring rows differ by at most `stride`
    stride: float
    opens: Bools  # no row of the period is expected before this one
    closes: Bools


def place_moments(seconds: Ints, source: Frequency | None, frequency: Frequency, weekends: bool) -> Moments:
    """`source` is the frequency of the rows, or None where they are irregular."""
    days, times = np.divmod(seconds, DAY)
    periods = periods_of(days, frequency)
    start, end = first_days(periods, frequency), first_days(periods + 1, frequency)
    if source == "weekly" and frequency != source:
        return Moments(periods, days, _LONGEST_CLOSURE - 1, days - 7 < start, days + 7 >= end)
    if source not in (None, "daily"):
        own = periods_of(days, source)
        return Moments(periods, own, 1, own == periods_of(start, source), own == periods_of(end - 1, source))
    if weekends:
        opens, closes = days == start, days == end - 1
    else:
        new_year = start == first_days(periods_of(start, "yearly"), "yearly")
        opens = weekdays_before(days) <= weekdays_before(start + new_year)
        closes = weekdays_before(days + 1) == weekdays_before(end)
    if len(np.unique(days)) < len(days):
        # With several rows a day, a whole day starts and ends when the others usually do.
        firsts, lasts = np.diff(days, prepend=days[0] - 1) > 0, np.diff(days, append=days[-1] + 1) > 0
        known = days[0] != days[-1]
        opens &= known and times <= np.median(times[firsts][1:])
        closes &= known and times >= np.median(times[lasts][:-1])
    return Moments(periods, days, _LONGEST_CLOSURE if source else np.inf, opens, closes)


def _combine(
    moments: Moments, slots: Ints, groups: Ints, series: Ints, values: Floats, how: Aggregate
) -> tuple[Ints, Floats, Bools]:
    """Takes one column in order of series and time. Returns its groups, their values, and the partial."""
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    lasts = np.append(starts[1:], len(groups)) - 1
    another = np.diff(series) != 0
    broken = another | (np.diff(moments.steps[slots]) > moments.stride)
    ends_early = np.append(broken, True) & ~moments.closes[slots]
    if how == "last":
        # A series that stops while the others go on into later periods has reached its final value.
        stopped = np.append(another, True) & (moments.periods[slots] < moments.periods[-1])
        stopped &= series.min() < series.max()
        return groups[starts], values[lasts], (ends_early & ~stopped)[lasts]
    starts_late = np.append(True, broken) & ~moments.opens[slots]
    with np.errstate(over="ignore", invalid="ignore"):
        totals = np.add.reduceat(values, starts)
    if not np.isfinite(totals).all():
        raise InputError(f"The values are too large to take their {how}.")
    combined = totals if how == "sum" else totals / (lasts - starts + 1)
    return groups[starts], combined, np.logical_or.reduceat(ends_early | starts_late, starts)


def aggregate(
    rows: Observations, moments: Moments, frequency: Frequency, how: Aggregate, account: Account
) -> tuple[Observations, list[int]]:
    """`rows.periods` index the moments. Returns the periods' values, and the periods left out whole."""
    order = np.argsort(rows.series.astype(np.int64) * len(moments.periods) + rows.periods, kind="stable")
    slots, series = rows.periods[order].astype(np.int64), rows.series[order].astype(np.int64)
    periods = moments.periods[slots]
    begins = np.append(True, (np.diff(periods) != 0) | (np.diff(series) != 0))
    groups, periods, owners = np.cumsum(begins) - 1, periods[begins], series[begins]
    columns, valued, cut = {}, np.zeros(len(periods), np.bool_), np.zeros(len(periods), np.bool_)
    for name, values in rows.columns.items():
        columns[name] = np.full(len(periods), np.nan)
        ordered = values[order]
        if (has := ~np.isnan(ordered)).any():
            found, combined, partial = _combine(
                moments, slots[has], groups[has], series[has], ordered[has], how
            )
            columns[name][found[~partial]] = combined[~partial]
            valued[found[~partial]] = cut[found[partial]] = True
    whole = np.setdiff1d(periods[cut], periods[valued]).tolist()
    for left_out, which in (
        (whole, "Left out"),
        (np.intersect1d(periods[cut], periods[valued]).tolist(), "Left out for some series or columns"),
    ):
        if left_out:
            labels = ", ".join(format_period(period, frequency) for period in left_out[:6])
            account.note(
                f"{which}, since the rows cover only a part: {labels}{', ...' * (len(left_out) > 6)}."
            )
    result = Observations(periods.astype(np.int32), owners.astype(np.int32), rows.names, columns)
    return keep_rows(result, valued), whole
