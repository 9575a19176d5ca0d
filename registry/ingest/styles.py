"""Reads a column of dates in the one style that fits all of it, or says what leaves the choice open."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

import numpy as np

from registry.data.periods import DAY, Frequency, first_day, format_period, period_of
from registry.errors import InputError
from registry.ingest.dates import CERTAIN, PIVOT, STYLES, When, readings
from registry.ingest.options import DATE_ORDERS, parse_zone, shown
from registry.ingest.spacing import (
    coverage,
    distinct,
    first_days,
    is_finer,
    periods_of,
    spacing,
    weekdays,
)

Where = Callable[[int], str]

_EVEN = 0.8  # the share of periods that have a row, in a file that counts as evenly spaced
_LATE = 11 * 3600  # from this hour in UTC, it is already tomorrow at some exchange


def _label(when: When) -> str:
    return format_period(period_of(first_day(when.day, "daily"), when.grain), when.grain)


def _evenness(dates: Sequence[When], frequency: Frequency | None) -> float:
    """1 where the dates fill consecutive periods; less as more periods are empty."""
    days = distinct(when.day for when in dates)
    if len(days) < (2 if frequency else 3):
        return 0.0
    found = spacing(days)
    return coverage(days, found) if found and frequency in (None, found) else 0.0


def _evenest(rivals: dict[str, list[When]], frequency: Frequency | None) -> str | None:
    """The only reading that leaves no period empty, or one that leaves few where the others leave most."""
    scores = {style: _evenness(dates, frequency) for style, dates in rivals.items()}
    best = max(scores, key=scores.__getitem__)
    second = max(score for style, score in scores.items() if rivals[style] != rivals[best])
    return best if second < scores[best] == 1 or (scores[best] >= _EVEN and second <= 0.2) else None


def _rivals(cells: Sequence[str], where: Where, order: str | None) -> dict[str, list[When]]:
    """The column under each style that reads every cell."""
    found = [readings(cell) for cell in cells]
    styles = list(STYLES)
    witness = None
    for index, reading in enumerate(found):
        if not reading:
            raise InputError(f"{where(index)}: {shown(cells[index])} is not a date.", "Correct or remove it.")
        if CERTAIN in reading:
            continue
        if order and order not in reading and any(style in reading for style in DATE_ORDERS):
            raise InputError(f"{where(index)}: {shown(cells[index])} does not fit --date-order {order}.")
        left = [style for style in styles if style in reading and (order not in reading or style == order)]
        if not left:
            raise InputError(
                f"{where(index)}: {shown(cells[index])} is not written the same way as "
                f"{shown(witness or '')}.",
                "Write every date in one order.",
            )
        if len(left) < len(styles):
            styles, witness = left, cells[index]
    if witness is None:
        return {CERTAIN: [reading[CERTAIN] for reading in found]}
    return {style: [reading.get(style) or reading[CERTAIN] for reading in found] for style in styles}


def _is_natural(dates: Sequence[When]) -> bool:
    """Whether the dates are days or weeks apart, or else keep to the starts or the ends of months."""
    days = distinct(when.day for when in dates)
    months = periods_of(days, "monthly")
    anchored = (days == first_days(months, "monthly")) | (days + 1 == first_days(months + 1, "monthly"))
    found = spacing(days)
    return found in ("daily", "weekly") or (found is not None and 2 * int(anchored.sum()) >= len(days))


def _in_order(dates: Sequence[When]) -> bool:
    steps = np.diff([when.day for when in dates])
    return bool((steps >= 0).all() or (steps <= 0).all())


def _year_first_competes(cells: Sequence[str], rivals: dict[str, list[When]], remembered: str | None) -> bool:
    """A two-digit year seldom comes first, so that reading needs evidence for it and none for the others."""
    if remembered == "ymd" or (cells[0].isdigit() and remembered not in rivals):  # except in 240315
        return True
    first, others = rivals["ymd"], [dates for style, dates in rivals.items() if style != "ymd"]
    even = _evenness(first, None)
    if any(
        _is_natural(each) and _in_order(each) and _evenness(each, None) >= min(even, _EVEN) for each in others
    ):
        # 13/01/01, 14/01/01 are as good a run of years as of days.
        return _is_natural(first) and _evenness(first, "yearly") > 0
    evenest = even >= max(_EVEN, *(_evenness(each, None) for each in others))
    return _is_natural(first) or (remembered not in rivals and (evenest or "-" in cells[0]))


def _could_be_days(days: list[When], usual: list[When], frequency: Frequency | None) -> bool:
    """Whether 200106 or 20-Jan-06 may start with its year: the usual reading is too coarse, old or uneven."""
    if usual[0].grain != "daily":
        as_even = _is_natural(days) and _evenness(days, None) >= max(_EVEN, _evenness(usual, None))
        return as_even or frequency == "daily" or first_day(usual[0].day, "daily").year < 1900
    even = _evenness(days, "daily") if len(days) > 2 else 0
    return even >= _EVEN and (even > _evenness(usual, None) or not _is_natural(usual))


def _unusual_rivals(
    cells: Sequence[str], usual: list[When], said: str | None, frequency: Frequency | None
) -> dict[str, list[When]]:
    """The quarters behind 202304, 202401 or the days behind 200103, 200106, where `said` or likely."""
    found = {}
    for style in ("year.quarter", "ymd"):
        dates = [when for cell in cells if (when := readings(cell).get(style))]
        if len(dates) < len(cells):
            continue
        if style == "ymd":
            likely = said not in DATE_ORDERS and _could_be_days(dates, usual, frequency)
        else:
            likely = _evenness(dates, None) == 1 > _evenness(usual, None)
        if likely or said == style:
            found[style] = dates
    return found


def order_mark(cells: Sequence[str]) -> str | None:
    """What stands between day and month, where their order is a matter of convention."""
    ordered = next((cell for cell in cells if readings(cell).keys() & {"dmy", "mdy"}), "")
    return next((mark for mark in ordered if mark in "/.-"), None)


def read_dates(
    cells: Sequence[str], where: Where, order: str | None, remembered: str | None, frequency: Frequency | None
) -> tuple[list[When], str | None]:
    """Reads distinct cells. Returns their dates, and the style if this column settled one."""
    rivals = _rivals(cells, where, order)
    if CERTAIN in rivals:
        rivals |= _unusual_rivals(cells, rivals[CERTAIN], order or remembered, frequency)
        rivals = {order: rivals[order]} if order in rivals else rivals
    elif "ymd" in rivals and len(rivals) > 1 and not _year_first_competes(cells, rivals, remembered):
        del rivals["ymd"]
    if frequency:
        fine = {style: dates for style, dates in rivals.items() if not is_finer(frequency, dates[0].grain)}
        rivals = fine or rivals
    style = next(iter(rivals))
    if any(dates != rivals[style] for dates in rivals.values()):
        style = _settle(cells, where, rivals, remembered, frequency)
    dates = rivals.pop(style)
    _check_short_years(cells, where, dates)
    _check_not_split_years(cells, where, dates)
    _check_not_half_converted(cells, where, dates)
    settled = style != CERTAIN and dates not in rivals.values()
    return dates, style if settled else None


def _settle(
    cells: Sequence[str],
    where: Where,
    rivals: dict[str, list[When]],
    remembered: str | None,
    frequency: Frequency | None,
) -> str:
    evenest = _evenest(rivals, frequency)
    if remembered in rivals and (evenest is None or len(cells) < 3 or rivals[evenest] == rivals[remembered]):
        return remembered
    if evenest is not None and remembered not in rivals:
        return evenest
    index = next(i for i in range(len(cells)) if len({dates[i] for dates in rivals.values()}) > 1)
    meanings = " or ".join(dict.fromkeys(_label(dates[index]) for dates in rivals.values()))
    styles = [style or ("dmy" if dates[0].grain == "daily" else "") for style, dates in rivals.items()]
    orders = " or ".join(f"--date-order {style}" for style in styles if style in DATE_ORDERS)
    cause = (
        "The order of day and month is ambiguous"
        if orders and "" not in styles
        else "The period is ambiguous"
    )
    if remembered in rivals:
        cause = "The dates are evenly spaced only if they are not read as this dataset's earlier files were"
    raise InputError(
        f"{where(index)}: {shown(cells[index])} could be {meanings}. {cause}.",
        f"Pass {orders}{' or --frequency' * ('' in styles)}."
        if orders
        else "Pass --frequency, or write periods like 2024-03 or 2024-Q1.",
    )


def _check_short_years(cells: Sequence[str], where: Where, dates: Sequence[When]) -> None:
    short = [index for index, when in enumerate(dates) if when.short_year]
    years = {first_day(dates[index].day, "daily").year % 100 for index in short}
    months = distinct(dates[index].day for index in short if dates[index].grain == "monthly")
    if {PIVOT - 1, PIVOT} <= years:
        problem = "has a two-digit year, and the file spans too many years to tell the century"
    elif (len(months) > 1 and spacing(months) not in ("monthly", "quarterly")) or (
        len(months) and max(years) <= 12 and cells[short[0]].replace("/", "").isdigit()
    ):
        problem = "could be a month of a year or a day of a month"
    else:
        return
    raise InputError(
        f"{where(short[0])}: {shown(cells[short[0]])} {problem}.", "Write years with four digits."
    )


def _check_not_split_years(cells: Sequence[str], where: Where, dates: Sequence[When]) -> None:
    """As months, the fiscal years 2009-10 and 2010-11 would be October and November."""
    days = (first_day(when.day, "daily") for when in dates)
    if len(dates) > 1 and dates[0].grain == "monthly" and all(d.month == d.year % 100 + 1 for d in days):
        raise InputError(
            f"{where(0)}: {shown(cells[0])} could be a month, or a year that runs on into the next.",
            "Write a year like 2024, or a month as its last day.",
        )


def _check_not_half_converted(cells: Sequence[str], where: Where, dates: Sequence[When]) -> None:
    """A spreadsheet set to the other order turns 05/01 into a wrong date, and leaves 13/01 as text."""
    converted = [CERTAIN in readings(cell) for cell in cells]
    if all(converted) or not any(converted) or any(when.grain != "daily" for when in dates):
        return
    early = [first_day(when.day, "daily").day <= 12 for when in dates]
    if early == converted and not _in_order(dates):
        index = converted.index(True)
        raise InputError(
            f"{where(index)}: a spreadsheet seems to have swapped day and month in {shown(cells[index])} "
            "and in every other date up to the 12th.",
            "Append the file as it was downloaded.",
        )


def localise(
    cells: Sequence[str], where: Where, dates: list[When], timezone: str | None
) -> tuple[list[When], str | None]:
    """Turns UTC stamps into local days. Returns the dates, and the zone if they needed one."""
    universal = [index for index, when in enumerate(dates) if when.zone == "utc"]
    # Beside other offsets, +00:00 is a local winter time.
    if not universal or any(when.zone == "offset" for when in dates):
        return dates, timezone
    if timezone is None:
        late = [index for index in universal if _LATE <= dates[index].second < DAY - 60]
        if not late:
            return dates, None
        days = distinct(when.day for when in dates)
        # A whole working week as written cannot be one that is a day off.
        working_week = set(weekdays(days).tolist()) == {0, 1, 2, 3, 4}
        if working_week and len(days) == len(dates) and spacing(days) == "daily":
            return dates, "UTC"
        when = dates[late[0]]
        raise InputError(
            f"{where(late[0])}: {shown(cells[late[0]])} is {when.second // 3600}:{when.second // 60 % 60:02} "
            f"UTC on {_label(when)}, which is already the next trading day in some markets.",
            "Name the market's zone, as in --timezone Europe/Berlin, or pass --timezone UTC.",
        )
    zone, local = parse_zone(timezone), list(dates)
    for index in universal:
        when = dates[index]
        midnight = datetime.combine(first_day(when.day, "daily"), datetime.min.time(), UTC)
        moment = midnight.replace(hour=when.second // 3600, minute=when.second // 60 % 60).astimezone(zone)
        second = moment.hour * 3600 + moment.minute * 60 + when.second % 60
        local[index] = When(period_of(moment.date(), "daily"), second=second)
    return local, timezone
