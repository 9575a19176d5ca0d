"""Reads a column of dates in the one style that fits all of it, or says what leaves the choice open."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime

import numpy as np

from registry.data.periods import DAY, Frequency, first_day, format_period, period_of
from registry.errors import InputError
from registry.ingest.dates import CERTAIN, PIVOT, STYLES, When, readings
from registry.ingest.options import DATE_ORDERS, parse_zone, shown
from registry.ingest.spacing import coverage, distinct, is_finer, on_weekend, spacing, weekdays

Where = Callable[[int], str]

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
    """The only style that leaves no period empty, or one that leaves few where the others leave most."""
    scores = {style: _evenness(dates, frequency) for style, dates in rivals.items()}
    *_, second, best = sorted(scores, key=scores.__getitem__)
    clear = scores[second] < scores[best] == 1 or (scores[best] >= 0.8 and scores[second] <= 0.2)
    return best if clear or rivals[best] == rivals[second] and scores[best] == 1 else None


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
                f"{where(index)}: {shown(cells[index])} is not written the same way as {shown(witness or '')}.",
                "Write every date in one order.",
            )
        if len(left) < len(styles):
            styles, witness = left, cells[index]
    if witness is None:
        return {CERTAIN: [reading[CERTAIN] for reading in found]}
    return {style: [reading.get(style) or reading[CERTAIN] for reading in found] for style in styles}


def read_dates(
    cells: Sequence[str], where: Where, order: str | None, remembered: str | None, frequency: Frequency | None
) -> tuple[list[When], str | None]:
    """Reads distinct cells. Returns their dates, and the style if this column settled one."""
    rivals = _rivals(cells, where, order)
    if frequency:
        fine = {style: dates for style, dates in rivals.items() if not is_finer(frequency, dates[0].grain)}
        rivals = fine or rivals
    if "ymd" in rivals and len(rivals) > 1 and remembered != "ymd":
        # Year first with two digits is rare: it competes only where it explains the dates as a finer series.
        found = {style: spacing(distinct(when.day for when in dates)) for style, dates in rivals.items()}
        own = found.pop("ymd")
        if own is None or any(other and not is_finer(own, other) for other in found.values()):
            del rivals["ymd"]
    first, *others = rivals
    if all(rivals[other] == rivals[first] for other in others):
        style = first
    else:
        style = _settle(cells, where, rivals, remembered, frequency)
    _check_short_years(cells, where, rivals[style])
    _check_not_half_converted(cells, where, rivals[style])
    unsettled = style == CERTAIN or (
        style in DATE_ORDERS and any(rivals[o] == rivals[style] for o in others if o != style)
    )
    return rivals[style], None if unsettled else style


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
    if evenest and remembered not in rivals:
        return evenest
    index = next(i for i in range(len(cells)) if len({dates[i] for dates in rivals.values()}) > 1)
    meanings = " or ".join(dict.fromkeys(_label(dates[index]) for dates in rivals.values()))
    orders = " or ".join(f"--date-order {style}" for style in rivals if style in DATE_ORDERS)
    cause = "The order of day and month is ambiguous" if orders else "The period is ambiguous"
    if remembered in rivals:
        cause = "The dates are evenly spaced only if they are not read as this dataset's earlier files were"
    raise InputError(
        f"{where(index)}: {shown(cells[index])} could be {meanings}. {cause}.",
        f"Pass {orders}." if orders else "Pass --frequency, or write periods like 2024-03 or 2024-Q1.",
    )


def _check_short_years(cells: Sequence[str], where: Where, dates: Sequence[When]) -> None:
    short = [index for index, when in enumerate(dates) if when.short_year]
    years = {first_day(dates[index].day, "daily").year % 100 for index in short}
    months = distinct(dates[index].day for index in short if dates[index].grain == "monthly")
    if {PIVOT - 1, PIVOT} <= years:
        problem = "has a two-digit year, and the file spans too many years to tell the century"
    elif len(months) > 1 and spacing(months) not in ("monthly", "quarterly"):
        problem = "could be a month of a year or a day of a month"
    else:
        return
    raise InputError(
        f"{where(short[0])}: {shown(cells[short[0]])} {problem}.", "Write years with four digits."
    )


def _check_not_half_converted(cells: Sequence[str], where: Where, dates: Sequence[When]) -> None:
    """A spreadsheet set to the other order turns 05/01 into a wrong date, and leaves 13/01 as text."""
    converted = [CERTAIN in readings(cell) for cell in cells]
    if all(converted) or not any(converted) or any(when.grain != "daily" for when in dates):
        return
    steps = np.diff([when.day for when in dates])
    early = [first_day(when.day, "daily").day <= 12 for when in dates]
    if early == converted and (steps > 0).any() and (steps < 0).any():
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
        if len(days) == len(dates) and not on_weekend(days).any() and len(set(weekdays(days).tolist())) == 5:
            if spacing(days) == "daily":
                return dates, "UTC"
        when = dates[late[0]]
        raise InputError(
            f"{where(late[0])}: {shown(cells[late[0]])} is {when.second // 3600}:{when.second // 60 % 60:02} UTC "
            f"on {_label(when)}, which is already the next trading day in some markets.",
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
